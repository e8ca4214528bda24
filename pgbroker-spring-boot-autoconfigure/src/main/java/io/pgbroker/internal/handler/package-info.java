/**
 * Finds handlers, checks them at start-up, and calls their beans. Not API.
 */
@NullMarked
package io.pgbroker.internal.handler;

import org.jspecify.annotations.NullMarked;
