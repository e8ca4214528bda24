/**
 * The health indicator, meters and endpoint. Not API.
 */
@NullMarked
package io.pgbroker.internal.actuate;

import org.jspecify.annotations.NullMarked;
