/**
 * The health indicator, meters and endpoint. Not API.
 */
@NullMarked
package io.pgbroker.actuate;

import org.jspecify.annotations.NullMarked;
