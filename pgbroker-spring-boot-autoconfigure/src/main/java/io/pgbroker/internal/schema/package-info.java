/**
 * Installs, upgrades and checks the schema. Not API.
 */
@NullMarked
package io.pgbroker.internal.schema;

import org.jspecify.annotations.NullMarked;
