/**
 * Spring Boot wiring, properties and failure analysis. Not API.
 */
@NullMarked
package io.pgbroker.autoconfigure;

import org.jspecify.annotations.NullMarked;
