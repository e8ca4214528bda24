/**
 * Installs and checks the schema at start-up. The only user of Liquibase. Not API.
 */
@NullMarked
package io.pgbroker.schema;

import org.jspecify.annotations.NullMarked;
