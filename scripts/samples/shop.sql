-- A small shop for the example plans, in SQL that SQLite, PostgreSQL and MariaDB all take.
CREATE TABLE product (
    id              INTEGER PRIMARY KEY,
    category        VARCHAR(20) NOT NULL,
    price           NUMERIC(8, 2) NOT NULL,
    regulated_price NUMERIC(8, 2)
);

CREATE TABLE customer (
    id        INTEGER PRIMARY KEY,
    name      VARCHAR(80) NOT NULL,
    email     VARCHAR(120) NOT NULL,
    phone     VARCHAR(30),
    closed_on DATE
);

CREATE TABLE invoice (
    id          INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL,
    issued_on   DATE NOT NULL,
    state       VARCHAR(10) NOT NULL,
    FOREIGN KEY (customer_id) REFERENCES customer (id)
);
CREATE INDEX invoice_customer ON invoice (customer_id);

CREATE TABLE invoice_line (
    invoice_id INTEGER NOT NULL,
    line       INTEGER NOT NULL,
    product_id INTEGER NOT NULL,
    quantity   INTEGER NOT NULL,
    PRIMARY KEY (invoice_id, line),
    FOREIGN KEY (invoice_id) REFERENCES invoice (id),
    FOREIGN KEY (product_id) REFERENCES product (id)
);

CREATE TABLE invoice_old (
    id          INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL,
    issued_on   DATE NOT NULL,
    state       VARCHAR(10) NOT NULL
);

CREATE TABLE invoice_line_old (
    invoice_id INTEGER NOT NULL,
    line       INTEGER NOT NULL,
    product_id INTEGER NOT NULL,
    quantity   INTEGER NOT NULL,
    PRIMARY KEY (invoice_id, line)
);

INSERT INTO product VALUES
    (1, 'books', 10.00, NULL), (2, 'books', 24.90, 30.00), (3, 'books', 7.99, NULL),
    (4, 'music', 12.00, NULL), (5, 'books', 19.50, 20.00), (6, 'music', 9.99, NULL);

-- Customers 5, 6 and 7 signed up a second or third time.
INSERT INTO customer VALUES
    (1, 'Customer One', 'one@example.com', '555-0101', NULL),
    (2, 'Customer Two', 'two@example.com', NULL, NULL),
    (3, 'Customer Three', 'three@example.com', '555-0103', '2019-03-31'),
    (4, 'Customer Four', 'four@example.com', '555-0104', '2025-06-30'),
    (5, 'Customer 1', 'ONE@example.com', NULL, NULL),
    (6, 'C. One', 'One@Example.com', '555-0106', NULL),
    (7, 'Customer 2', 'Two@example.com', NULL, NULL),
    (8, 'Customer Eight', 'eight@example.com', NULL, '2018-11-02');

INSERT INTO invoice VALUES
    (1, 1, '2018-02-11', 'paid'), (2, 3, '2018-07-30', 'paid'), (3, 5, '2019-12-31', 'paid'),
    (4, 2, '2019-05-05', 'open'), (5, 6, '2020-01-01', 'paid'), (6, 7, '2024-09-17', 'paid'),
    (7, 5, '2025-01-08', 'open'), (8, 4, '2025-03-21', 'paid');

INSERT INTO invoice_line
SELECT invoice.id, product.id, product.id, 1 + invoice.id % 3
FROM invoice JOIN product ON (invoice.id + product.id) % 2 = 0;
