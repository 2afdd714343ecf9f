-- Each duplicate, and the customer that takes its place.
SELECT customer.id, oldest.id AS kept_id
FROM customer
JOIN (SELECT LOWER(email) AS email, MIN(id) AS id FROM customer GROUP BY LOWER(email)) oldest
  ON oldest.email = LOWER(customer.email) AND oldest.id <> customer.id
