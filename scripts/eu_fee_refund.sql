-- Runs for each account. Both statements commit together, or neither does.
INSERT INTO ledger (account_id, entry, reason, amount_cents)
SELECT :id, MAX(entry) + 1, 'refund', :fee_cents FROM ledger WHERE account_id = :id;

UPDATE account SET balance_cents = balance_cents + :fee_cents, fee_count = 1 WHERE id = :id;
