/**
 * What makes a process a node: its heartbeat, its leases, wake-ups, and the loop that
 * background work runs on. Not API.
 */
@NullMarked
package io.pgbroker.internal.cluster;

import org.jspecify.annotations.NullMarked;
