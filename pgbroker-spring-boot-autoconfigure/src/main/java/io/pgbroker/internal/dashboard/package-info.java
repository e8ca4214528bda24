/**
 * The dashboard's pages. Not API.
 */
@NullMarked
package io.pgbroker.internal.dashboard;

import org.jspecify.annotations.NullMarked;
