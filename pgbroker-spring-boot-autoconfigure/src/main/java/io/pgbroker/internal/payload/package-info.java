/**
 * Turns payloads, results and messages into bytes and back, and refuses those that would
 * change on their way. Not API.
 */
@NullMarked
package io.pgbroker.internal.payload;

import org.jspecify.annotations.NullMarked;
