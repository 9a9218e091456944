"""`sortroom articles`: ask for articles, read and search them, and look after their publishers."""

from typing import Annotated

import typer

from app.cli.common import (
    AsJson,
    database,
    filled_in,
    given,
    load_settings,
    out,
    plain,
    print_json,
    print_table,
    record,
    transaction,
    wake_a_worker,
)

app = typer.Typer(help="Summaries and questions for publishers' articles.", no_args_is_help=True)

Domain = Annotated[str | None, typer.Option(help="Only this publisher's.")]
Limit = Annotated[int, typer.Option(min=1, max=1000)]
Monthly = Annotated[str | None, typer.Option(metavar="N|none", help="A limit for each calendar month.")]


@app.command()
def add(urls: list[str]) -> None:
    """Ask for articles, and print each one's job. A worker must be running."""
    from app.articles import accept, addresses

    for url in [addresses.normalise(url) for url in urls]:  # A bad one is refused before any is queued.
        with transaction() as tx:
            job = accept.accept(tx, url)
            record(tx, "request_article", job.job_id)
        print(job.job_id)
    wake_a_worker()


@app.command()
def show(url: str, as_json: AsJson = False) -> None:
    """An article's summary and questions."""
    from app.articles import addresses, store

    with transaction() as tx:
        article = store.get(tx, addresses.normalise(url))
    if as_json:
        print_json(article)
        return
    summary = article.summary or "No summary yet. `sortroom jobs list --kind article` says why."
    questions = (f"{one.question}\n{one.answer}" for one in article.questions)
    out.print(plain("\n\n".join([article.title or article.url, summary, *questions, *article.notes])))


@app.command("list")
def list_(domain: Domain = None, limit: Limit = 50, as_json: AsJson = False) -> None:
    """The newest articles."""
    from app.articles import addresses, store

    with transaction() as tx:
        found = store.page(tx, limit, domain=addresses.as_domain(domain) if domain else None).items
    if as_json:
        print_json(*found)
    else:
        rows = (
            (one.requests, f"{one.method}, outdated" if one.is_outdated else one.method, one.title, one.url)
            for one in found
        )
        print_table(("requests", "summary", "title", "address"), rows)


@app.command()
def related(query: str, domain: Domain = None, limit: Limit = 5, as_json: AsJson = False) -> None:
    """The articles and questions that are nearest to a query."""
    from app.articles import addresses
    from app.articles.related import find
    from app.llm import embeddings

    embedder = embeddings.connect(load_settings(), on_hold=lambda tx, cause: None)
    with database() as db:
        found = find(db, embedder, query, limit, addresses.as_domain(domain) if domain else None)
    if as_json:
        print_json(found)
        return
    score = f"score ({found.ranking})"
    print_table((score, "article", "address"), ((f"{a.score:.3f}", a.title, a.url) for a in found.articles))
    print_table(
        (score, "question", "answer"), ((f"{q.score:.3f}", q.question, q.answer) for q in found.questions)
    )


@app.command()
def publishers(limit: Limit = 1000, as_json: AsJson = False) -> None:
    """Each publisher's threshold, limits, and usage this month."""
    from app.articles.publishers import page

    def of(used: int, most: int | None) -> str:
        return f"{used:,}" if most is None else f"{used:,} of {most:,}"

    with transaction() as tx:
        found = page(tx, limit).items
    if as_json:
        print_json(*found)
        return
    rows = (
        (
            one.domain,
            one.threshold,
            of(one.this_month.articles, one.monthly_articles),
            one.this_month.questions,
            of(one.this_month.tokens, one.monthly_tokens),
        )
        for one in found
    )
    print_table(("domain", "threshold", "articles", "questions", "tokens"), rows)


@app.command("set")
def set_(
    domain: str,
    threshold: Annotated[int | None, typer.Option(help="The request at which to process an article.")] = None,
    monthly_articles: Monthly = None,
    monthly_tokens: Monthly = None,
) -> None:
    """Change a publisher's threshold or limits. What is not named stays as it is."""
    from app.articles import addresses
    from app.articles.publishers import Terms, get, register, set_terms

    options = given(threshold=threshold, monthly_articles=monthly_articles, monthly_tokens=monthly_tokens)
    changes = {name: None if value == "none" else value for name, value in options.items()}
    domain = addresses.as_domain(domain)
    with transaction() as tx:
        register(tx, domain)
        before = get(tx, domain).model_dump(include=set(Terms.model_fields))
        publisher = set_terms(tx, domain, filled_in(Terms, before | changes))
        record(tx, "set_publisher", domain)
    print_json(publisher)
