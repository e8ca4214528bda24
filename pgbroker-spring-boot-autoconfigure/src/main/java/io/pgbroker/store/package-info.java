/**
 * The SQL that runs while the application does, one class for each use. Not API.
 */
@NullMarked
package io.pgbroker.store;

import org.jspecify.annotations.NullMarked;
