/**
 * Chores that every worker node shares, in bounded batches. Not API.
 */
@NullMarked
package io.pgbroker.internal.maintenance;

import org.jspecify.annotations.NullMarked;
