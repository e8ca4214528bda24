/**
 * Joins the caller's transaction, or begins one. Not API.
 */
@NullMarked
package io.pgbroker.internal.transaction;

import org.jspecify.annotations.NullMarked;
