/**
 * Gives the sample a PostgreSQL server when it has none. A real application needs none of
 * this. Not API.
 */
@NullMarked
package io.pgbroker.sample.database;

import org.jspecify.annotations.NullMarked;
