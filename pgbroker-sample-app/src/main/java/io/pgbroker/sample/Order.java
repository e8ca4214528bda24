package io.pgbroker.sample;

record Order(long id, Product product, int quantity, boolean confirmed) {
}
