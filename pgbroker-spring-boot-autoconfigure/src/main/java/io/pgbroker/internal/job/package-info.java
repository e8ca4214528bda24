/**
 * The values that every feature shares, and reading, cancelling and retrying a job by its
 * id. Not API.
 */
@NullMarked
package io.pgbroker.internal.job;

import org.jspecify.annotations.NullMarked;
