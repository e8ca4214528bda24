--liquibase formatted sql

--changeset shop:orders
CREATE TABLE orders (id bigint PRIMARY KEY);
