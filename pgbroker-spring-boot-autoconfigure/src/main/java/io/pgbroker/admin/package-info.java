/**
 * Implements {@link io.pgbroker.JobAdmin}. Not API.
 */
@NullMarked
package io.pgbroker.admin;

import org.jspecify.annotations.NullMarked;
