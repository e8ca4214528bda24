/**
 * Running SQL on the right connection and in the right transaction. It knows no tables.
 * Not API.
 */
@NullMarked
package io.pgbroker.internal.jdbc;

import org.jspecify.annotations.NullMarked;
