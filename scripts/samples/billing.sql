-- 10,000 prepaid accounts. The fee job ran twice for those in the EU.
-- Three of them have since been topped up to their cap, where a refund will not fit.
CREATE TABLE account (
    id            INTEGER PRIMARY KEY,
    region        CHAR(2) NOT NULL,
    balance_cents INTEGER NOT NULL,
    cap_cents     INTEGER NOT NULL,
    fee_count     INTEGER NOT NULL,
    CONSTRAINT balance_cap CHECK (balance_cents <= cap_cents)
);

CREATE TABLE ledger (
    account_id   INTEGER NOT NULL,
    entry        INTEGER NOT NULL,
    reason       VARCHAR(20) NOT NULL,
    amount_cents INTEGER NOT NULL,
    PRIMARY KEY (account_id, entry),
    FOREIGN KEY (account_id) REFERENCES account (id)
);

INSERT INTO account
WITH RECURSIVE hundred (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM hundred WHERE n < 99),
ids (id) AS (SELECT a.n * 100 + b.n + 1 FROM hundred a, hundred b)
SELECT id, CASE id % 4 WHEN 0 THEN 'EU' WHEN 1 THEN 'UK' ELSE 'US' END, id * 7919 % 90000, 100000, 1 FROM ids;

UPDATE account SET fee_count = 2 WHERE region = 'EU';
UPDATE account SET balance_cents = cap_cents WHERE id IN (2104, 2108, 2240);

INSERT INTO ledger SELECT id, 1, 'fee', -500 FROM account;
INSERT INTO ledger SELECT id, 2, 'fee', -500 FROM account WHERE fee_count = 2;
