import subprocess
from pathlib import Path

from tests.support import services
from tests.support.api import data

USAGE = """
import { isSection } from "./types";
import type * as T from "./types";

export const quotes = (page: T.Page): Array<string | null> =>
  page.sections.flatMap((section) => (isSection(section, "pull-quote") ? [section.data.text] : []));
export const author = ({ author }: T.Collections["articles"]) => (typeof author === "object" ? author?.name : author);

declare const article: T.ArticlesItem;
// @ts-expect-error An unknown field.
article.nothing;
// @ts-expect-error A number is no text.
export const views: string | null = article.views;
// @ts-expect-error Not one of the choices.
article.tone = "loud";
// @ts-expect-error Not a locale of the site.
export const locale: T.Locale = "de";
"""


def test_the_types_compile_strictly_against_real_responses(site, tmp_path):
    node, modules = services.node_modules(Path(__file__).parent, "typescript")
    token = data(site.post("preview-links"))["token"]
    replies = [
        ("T.List<T.ArticlesItem>", site.deliver("items", "articles")),
        ("T.List<T.ArticlesItem>", site.deliver("items", "articles?fields=*.*&locale=pt-BR&total=false")),
        ("T.One<T.ArticlesItem>", site.deliver("items", "articles/rye?fields=*,blocks.by.*")),
        ("T.List<T.AuthorsItem>", site.deliver("items", f"authors?preview={token}")),
        ("T.One<T.SettingsItem | null>", site.deliver("items", "settings")),
        ("T.Page", site.deliver("page", "home")),
        ("T.List<T.PageSummary>", site.deliver("pages")),
        ("{ data: T.Change[]; meta: unknown }", site.deliver("changes", "?since=8")),
        ("T.Errors", site.deliver("items", "articles?sort=nothing")),
    ]
    assert [response.status_code for _, response in replies] == [200] * 8 + [400]
    typed = "".join(f"export const reply{n}: {kind} = {response.text};\n" for n, (kind, response) in enumerate(replies))
    (tmp_path / "types.ts").write_text(site.get("types.ts").text)
    (tmp_path / "usage.ts").write_text(USAGE + typed)
    options = ["--strict", "--noEmit", "--target", "es2022", "--lib", "es2022", "--moduleResolution", "bundler"]
    command = [node, modules / "typescript/bin/tsc", *options, "usage.ts"]
    compiled = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert compiled.returncode == 0, compiled.stdout
