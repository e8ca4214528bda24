/**
 * Implements {@link io.pgbroker.JobTemplate}: checks and encodes jobs, and joins the
 * caller's transaction. Not API.
 */
@NullMarked
package io.pgbroker.enqueue;

import org.jspecify.annotations.NullMarked;
