// See pages/common/typed_decimals.py. Streamlit drops a script that has a less-than sign in it.
if (!window.winnowCommas) {
    window.winnowCommas = true;
    document.addEventListener("beforeinput", (event) => {
        const isBox = event.target.type === "number";
        const isCell = event.target.matches(".gdg-clip-region input[inputmode]");
        if (!event.data || !(isBox || isCell)) return;
        // The editor of a table's cell takes the browser's mark, and drops the other as one of thousands.
        const mark = isBox ? "." : Intl.NumberFormat().format(0.5)[1];
        const withoutThousands = event.data.includes(",") ? event.data.replace(/\.(?=.*,)/g, "") : event.data;
        const mended = withoutThousands.replace(/[.,]/, mark);
        if (mended === event.data) return;
        event.preventDefault();
        document.execCommand("insertText", false, mended);
    }, true);
}
