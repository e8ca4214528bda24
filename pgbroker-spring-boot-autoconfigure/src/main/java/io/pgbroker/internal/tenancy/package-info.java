/**
 * Which tenant a thread acts for. Not API.
 */
@NullMarked
package io.pgbroker.internal.tenancy;

import org.jspecify.annotations.NullMarked;
