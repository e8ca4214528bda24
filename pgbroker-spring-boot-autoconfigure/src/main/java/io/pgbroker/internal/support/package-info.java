/**
 * Reading the names and durations that people type. Not API.
 */
@NullMarked
package io.pgbroker.internal.support;

import org.jspecify.annotations.NullMarked;
