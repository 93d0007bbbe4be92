"""A sales desk in Streamlit, with a view for each task. Its state lasts for one browser session."""

import csv
import time
from datetime import date

import streamlit as st

REGIONS = ["North", "South", "East", "West"]
PRODUCTS = ["Chairs", "Desks", "Lamps", "Shelves"]


def sales():
    region = st.sidebar.selectbox("Region", REGIONS)
    products = st.multiselect("Products", PRODUCTS)
    if st.button("Build report"):
        with st.spinner("Adding up the orders"):
            time.sleep(2)  # stands for a query, whose result arrives over the WebSocket
        st.success(f"Report for {region}: {', '.join(sorted(products))}.")


def forecast():
    summary, assumptions = st.tabs(["Summary", "Assumptions"])
    with assumptions:
        growth = st.slider("Growth in percent", 0, 20, 5, step=5)
        returns = st.toggle("Include returns")
        rounded = st.checkbox("Round to thousands", value=True)
    summary.write("The forecast follows from the assumptions.")
    st.write(f"Growth: {growth}%. Returns: {returns}. Rounded: {rounded}.")


def delivery():
    with st.form("delivery"):
        customer = st.text_input("Customer")
        day = st.date_input("Delivery date", date(2031, 3, 10))
        speed = st.radio("Speed", ["Standard", "Express"])
        if st.form_submit_button("Book delivery"):
            st.success(f"Booked for {customer} on {day}, {speed}.")


def orders():
    if file := st.file_uploader("Orders", type="csv"):
        rows = list(csv.DictReader(file.getvalue().decode().splitlines()))
        total = sum(int(row["amount"]) for row in rows)
        st.write(f"{file.name} has {len(rows)} orders, worth {total}.")


@st.dialog("Close the quarter")
def ask_for_note():
    note = st.text_area("Note")
    if st.button("Confirm"):
        st.session_state.closing_note = note
        st.rerun()


def quarter():
    if "closing_note" in st.session_state:
        st.toast("The quarter is closed")
        st.write(f"Closed with the note: {st.session_state.closing_note}.")
        return
    with st.expander("Administration"):
        if st.button("Close quarter"):
            ask_for_note()


VIEWS = {view.__name__: view for view in (sales, forecast, delivery, orders, quarter)}

st.title("Sales desk")
VIEWS[st.query_params.get("view", "sales")]()
