/**
 * The dashboard's pages. Not API.
 */
@NullMarked
package io.pgbroker.dashboard;

import org.jspecify.annotations.NullMarked;
