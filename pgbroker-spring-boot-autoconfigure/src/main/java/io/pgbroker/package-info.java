/**
 * The public API: enqueue with {@link io.pgbroker.JobTemplate}, handle with
 * {@link io.pgbroker.JobHandler}.
 */
@NullMarked
package io.pgbroker;

import org.jspecify.annotations.NullMarked;
