/**
 * Finds handlers, and claims, invokes and completes their jobs. Not API.
 */
@NullMarked
package io.pgbroker.listener;

import org.jspecify.annotations.NullMarked;
