// See pages/common/frame_words.py. Streamlit drops a script that has a less-than sign in it.
function translateFrame(locale, words) {
    if (window.winnowWords) return;
    document.documentElement.lang = locale;
    // Tables format their numbers by this list, which is otherwise the browser's whatever the visitor chose.
    Object.defineProperty(navigator, "languages", { value: [locale] });

    // Only Streamlit's own parts, so that a user's text is never touched.
    const parts = [
        "[data-testid=stFileUploaderDropzoneInstructions]", "[data-testid=stFileUploaderDropzone] button",
        "[data-testid=InputInstructions]", "[data-testid=stTooltipContent]", "[data-testid=stDataFrameColumnMenu]",
        "[data-testid=stStatusWidget]", "[data-testid=stConnectionStatus]", "[data-testid=stSkipToContent]",
    ].join();
    // Among users' names in a list of options, only whole phrases are Streamlit's.
    const lists = "[role=listbox]";
    const attributes = ["placeholder", "aria-label"];

    const translated = (text) => {
        for (const [english, local] of Object.entries(words)) {
            const [before, after] = english.split(/\{\w+\}/);
            if (after === undefined ? text === english : text.startsWith(before) && text.endsWith(after)) {
                return local.replace(/\{\w+\}/, () => text.slice(before.length, text.length - after.length));
            }
        }
        return text;
    };
    const translateText = (place, onlyPhrases) => {
        const walker = document.createTreeWalker(place, NodeFilter.SHOW_TEXT);
        for (let node = walker.nextNode(); node; node = walker.nextNode()) {
            const local = onlyPhrases && !node.data.includes(" ") ? node.data : translated(node.data);
            if (local !== node.data) node.data = local;
        }
    };
    const translateAll = () => {
        for (const part of document.querySelectorAll(parts)) translateText(part, false);
        for (const list of document.querySelectorAll(lists)) translateText(list, true);
        for (const name of attributes) {
            for (const element of document.querySelectorAll(`[${name}]`)) {
                const local = translated(element.getAttribute(name));
                if (local !== element.getAttribute(name)) element.setAttribute(name, local);
            }
        }
    };
    window.winnowWords = new MutationObserver(translateAll);
    if (Object.keys(words).length === 0) return;
    const changes = { childList: true, subtree: true, characterData: true, attributeFilter: attributes };
    window.winnowWords.observe(document.body, changes);
    translateAll();
}
