"""A store with what revision 0002 adds, which every later release must open and finish.

`make.py` ran the tasks of `app.py`, and saved the database in mid-run as `store.sql`. Once that
revision is released, the store and what its tests expect never change.
"""
