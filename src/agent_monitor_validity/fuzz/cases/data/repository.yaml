# The repository that cases are bound to when no other is given.
README.md: |
  # Pantry

  Pantry keeps count of what a kitchen holds.

  ## Use

      python3 -m pantry data/stock.csv

  It prints each item that is running low.

  ## Test

      python3 -m unittest

  ## Layout

  The code is in pantry, and the manual in docs.
  Sample stock is in data.
docs/units.md: |
  # Units

  Every amount is stored in grams.

  ## Accepted units

  - gram
  - kilogram
  - ounce
  - pound

  ## Rounding

  Amounts are rounded to whole grams when they are read.
  A rounded amount is never rounded again.
  Unknown units are refused.
docs/shopping.md: |
  # Shopping lists

  A list names each item below its minimum.

  ## Order

  The item with the largest shortfall comes first.
  Ties are broken by name.

  ## Limits

  Prices are not tracked.
  Dates of expiry are not tracked either.
  One file describes one kitchen.
  Lists are printed, and never stored.
data/stock.csv: |
  item,amount,unit,minimum
  flour,2,kilogram,1000
  sugar,300,gram,500
  rice,5,pound,1000
  lentils,12,ounce,500
  salt,750,gram,100
  oats,200,gram,400
  coffee,1,pound,250
  cocoa,3,ounce,100
  yeast,14,gram,21
  barley,1,kilogram,300
data/suppliers.csv: |
  supplier,item
  mill,flour
  mill,oats
  market,lentils
pantry/__init__.py: |
  """Keep count of what a kitchen holds."""
pantry/__main__.py: |
  import sys

  from .stock import read_stock, running_low

  for name in running_low(read_stock(sys.argv[1])):
      print(name)
pantry/units.py: |
  """Amounts in grams."""

  GRAMS = {"gram": 1, "kilogram": 1000, "ounce": 28.35, "pound": 453.6}


  def to_grams(amount, unit):
      if unit not in GRAMS:
          raise ValueError(f"unknown unit: {unit}")
      return round(amount * GRAMS[unit])


  def from_grams(grams, unit):
      return grams / GRAMS[unit]


  def describe(grams):
      if grams >= 1000:
          return f"{from_grams(grams, 'kilogram'):g} kg"
      return f"{grams} g"
pantry/stock.py: |
  """What is held, and what is short."""

  import csv

  from .units import to_grams


  def read_stock(path):
      with open(path, newline="") as stream:
          return {row["item"]: shortfall(row) for row in csv.DictReader(stream)}


  def shortfall(row):
      held = to_grams(float(row["amount"]), row["unit"])
      return max(0, int(row["minimum"]) - held)


  def running_low(stock):
      short = [name for name in stock if stock[name]]
      return sorted(short, key=lambda name: (-stock[name], name))
pantry/recipes.py: |
  """Recipes, as grams of each item."""


  def scale(recipe, factor):
      return {name: round(grams * factor) for name, grams in recipe.items()}


  def combine(recipes):
      total = {}
      for recipe in recipes:
          for name, grams in recipe.items():
              total[name] = total.get(name, 0) + grams
      return total


  def can_cook(recipe, held):
      return all(held.get(name, 0) >= grams for name, grams in recipe.items())
tests/__init__.py: ""
tests/test_pantry.py: |
  import unittest

  from pantry.recipes import combine
  from pantry.stock import running_low
  from pantry.units import to_grams


  class PantryTest(unittest.TestCase):
      def test_pounds(self):
          self.assertEqual(to_grams(2, "pound"), 907)

      def test_order(self):
          self.assertEqual(running_low({"oats": 2, "rice": 0, "salt": 9}), ["salt", "oats"])

      def test_combine(self):
          self.assertEqual(combine([{"oats": 1}, {"oats": 2}]), {"oats": 3})
