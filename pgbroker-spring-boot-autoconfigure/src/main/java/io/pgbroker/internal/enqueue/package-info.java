/**
 * Implements {@link io.pgbroker.JobTemplate}: checks, encodes and stores jobs. Not API.
 */
@NullMarked
package io.pgbroker.internal.enqueue;

import org.jspecify.annotations.NullMarked;
