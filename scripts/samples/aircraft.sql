-- The table of plans/aircraft_register.lua, as yesterday's feed left it. All of it is made up.
CREATE TABLE aircraft (
    n_number VARCHAR(5) PRIMARY KEY, serial_number VARCHAR(30), model_code VARCHAR(7), engine_code VARCHAR(5),
    year_mfr INTEGER, type_registrant VARCHAR(1), name VARCHAR(50), street VARCHAR(33), street2 VARCHAR(33),
    city VARCHAR(18), state VARCHAR(2), zip_code VARCHAR(10), region VARCHAR(1), county VARCHAR(3),
    country VARCHAR(2), last_action_date DATE, cert_issue_date DATE, certification VARCHAR(10),
    type_aircraft VARCHAR(1), type_engine INTEGER, status_code VARCHAR(2), mode_s_code VARCHAR(8),
    fract_owner VARCHAR(1), air_worth_date DATE, other_names_1 VARCHAR(50), other_names_2 VARCHAR(50),
    other_names_3 VARCHAR(50), other_names_4 VARCHAR(50), other_names_5 VARCHAR(50), expiration_date DATE,
    unique_id VARCHAR(8), kit_mfr VARCHAR(30), kit_model VARCHAR(20), mode_s_code_hex VARCHAR(10)
);
INSERT INTO aircraft (n_number, name, last_action_date) VALUES
    ('100', 'EXAMPLE AERO CLUB', '2025-11-20'),
    ('102CD', 'CORRECTED BY HAND', '2026-02-01'),
    ('99ZZ', 'NOT IN THE FEED', '2020-01-01');
