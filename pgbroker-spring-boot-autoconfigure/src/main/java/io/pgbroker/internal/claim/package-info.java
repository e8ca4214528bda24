/**
 * Decides which jobs a node takes, claims them, and hands them to its workers. Not API.
 */
@NullMarked
package io.pgbroker.internal.claim;

import org.jspecify.annotations.NullMarked;
