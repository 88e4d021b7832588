// See pages/common/typed_decimals.py. Streamlit drops a script that has a less-than sign in it.
function acceptEitherMark(doubtfulMark, advice) {
    if (window.winnowMarks) return;
    window.winnowMarks = true;
    const mayBeThousands = (box) => /^-?[1-9][0-9]{0,2}\.[0-9]{3}/.test(box.value);
    // The box that is being typed into, what it held before, and whether a mark typed there may stand for thousands.
    let edit = null;

    function takeTyping(event) {
        const box = event.target;
        if (box.type !== "number") return;
        box.setCustomValidity("");
        if (edit?.box !== box) edit = { box, before: box.value, isDoubted: false };
        const marks = event.data?.match(/[.,]/g);
        if (!marks) return;
        const hasBoth = new Set(marks).size > 1;
        const isFurtherMark = event.data.length === 1 ? mayBeThousands(box) : marks.length > 1;
        edit.isDoubted = !hasBoth && (marks[0] === doubtfulMark || isFurtherMark);
        const mended = (hasBoth ? event.data.replaceAll(marks[0], "") : event.data).replaceAll(",", ".");
        if (mended === event.data) return;
        event.preventDefault();
        document.execCommand("insertText", false, mended);
    }

    // Ends the edit just before Streamlit would store it, and says whether it was refused.
    // A refused box gets back what it held, since Streamlit stores an empty one as its default.
    function refusesEdit() {
        const ended = edit;
        edit = null;
        if (!ended?.isDoubted || !mayBeThousands(ended.box)) return false;
        // React overlooks a value that is set in the usual way.
        Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(ended.box, ended.before);
        ended.box.dispatchEvent(new Event("input", { bubbles: true }));
        ended.box.setCustomValidity(advice);
        setTimeout(() => {
            ended.box.reportValidity();
            ended.box.select();
        });
        return true;
    }

    function cancel(event) {
        event.preventDefault();
        event.stopPropagation();
    }

    // A button must not act on the number that the user meant to replace.
    let isClickRefused = false;
    const listen = (type, listener) => document.addEventListener(type, listener, true);
    listen("beforeinput", takeTyping);
    listen("focusout", refusesEdit);
    listen("keydown", (event) => {
        isClickRefused = false;
        if (["Enter", "Tab", "ArrowUp", "ArrowDown"].includes(event.key) && refusesEdit()) cancel(event);
    });
    listen("pointerdown", (event) => {
        isClickRefused = event.target !== edit?.box && refusesEdit();
    });
    for (const type of ["mousedown", "click"]) listen(type, (event) => isClickRefused && cancel(event));
}
