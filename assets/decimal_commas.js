// See pages/common/typed_decimals.py. Streamlit drops a script that has a less-than sign in it.
function acceptEitherMark(doubtfulMark, advice) {
    if (window.winnowMarks) return;
    window.winnowMarks = true;
    const isBox = (event) => event.target.type === "number";
    // The box into which the mark that may stand for thousands was last typed, and when a number was last refused.
    let doubted = null;
    let refusedAt = -Infinity;

    document.addEventListener("beforeinput", (event) => {
        if (!event.data || !isBox(event)) return;
        // The rest of a refused number, such as the ",5" of 3.500,5, must not pass for a number of its own.
        if (event.timeStamp > refusedAt + 1500) {
            event.target.setCustomValidity("");
        } else {
            refusedAt = event.timeStamp;
            return event.preventDefault();
        }
        const marks = event.data.match(/[.,]/g) ?? [];
        if (marks.length === 0) return;
        const hasBoth = new Set(marks).size > 1;
        doubted = !hasBoth && marks[0] === doubtfulMark ? event.target : null;
        const mended = (hasBoth ? event.data.replaceAll(marks[0], "") : event.data).replaceAll(",", ".");
        if (mended === event.data) return;
        event.preventDefault();
        document.execCommand("insertText", false, mended);
    }, true);

    document.addEventListener("input", (event) => {
        const box = event.target;
        if (box !== doubted || !/^-?[1-9][0-9]{0,2}\.[0-9]{3}/.test(box.value)) return;
        doubted = null;
        refusedAt = event.timeStamp;
        setTimeout(() => {
            box.select();
            document.execCommand("delete");
            box.setCustomValidity(advice);
            box.reportValidity();
        });
    }, true);
    document.addEventListener("focusout", (event) => isBox(event) && event.target.setCustomValidity(""), true);
}
