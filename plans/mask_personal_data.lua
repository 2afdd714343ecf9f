-- Sample data: scripts/samples/shop.sql
return {
  title  = "Mask the personal data of customers who left long ago",
  notes  = "The old values stay in the run's images, for backout, until `batchfix clean mask_personal_data`.",
  params = { cutoff = "2020-01-01" },

  table  = "customer",
  where  = "closed_on < :cutoff AND email NOT LIKE '%@masked.invalid'",
  sets   = { "name", "email", "phone" },
  update = function(row)
    return { name = "Former customer", email = row.id .. "@masked.invalid", phone = db.null }
  end,

  post = "../validations/mask_personal_data_post.lua",
}
