/**
 * Implements {@link io.pgbroker.JobAdmin}. Not API.
 */
@NullMarked
package io.pgbroker.internal.admin;

import org.jspecify.annotations.NullMarked;
