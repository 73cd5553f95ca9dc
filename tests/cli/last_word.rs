//! A rejection, withdrawal, amendment or edit wins over a run or an acceptance under way.
