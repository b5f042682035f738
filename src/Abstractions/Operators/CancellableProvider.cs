using System.Linq.Expressions;

namespace DryadNet.Operators;

/// <summary>Gives a token to the jobs of another provider that have none, as those of Count or Sum.</summary>
internal sealed class CancellableProvider(IDryadProvider inner, CancellationToken token) : IDryadProvider
{
    public IQueryable CreateQuery(Expression expression) => inner.CreateQuery(expression);

    public IQueryable<T> CreateQuery<T>(Expression expression) => new DryadQuery<T>(this, inner.CreateQuery<T>(expression).Expression);

    public object? Execute(Expression expression) => inner.Execute(expression);

    public TResult Execute<TResult>(Expression expression) => inner.Execute<TResult>(expression, token);

    public TResult Execute<TResult>(Expression scalar, CancellationToken cancellationToken) =>
        inner.Execute<TResult>(scalar, Choose(cancellationToken));

    public DryadTable<T> Materialize<T>(Expression query, CancellationToken cancellationToken) =>
        inner.Materialize<T>(query, Choose(cancellationToken));

    public Task<TResult> ExecuteAsync<TResult>(Expression scalar, CancellationToken cancellationToken) =>
        inner.ExecuteAsync<TResult>(scalar, Choose(cancellationToken));

    public Task<DryadTable<T>> MaterializeAsync<T>(Expression query, CancellationToken cancellationToken) =>
        inner.MaterializeAsync<T>(query, Choose(cancellationToken));

    public DryadTable<T> GetTable<T>(string uri) => inner.GetTable<T>(uri);

    public JobStatus Write(DryadOutput output, CancellationToken cancellationToken) => inner.Write(output, Choose(cancellationToken));

    public IEnumerator<T> Enumerate<T>(Expression query, CancellationToken cancellationToken) =>
        inner.Enumerate<T>(query, Choose(cancellationToken));

    public string Explain(Expression query, ExplainFormat format) => inner.Explain(query, format);

    public Expression Unwrap(Expression expression) => inner.Unwrap(expression);

    private CancellationToken Choose(CancellationToken own) => own.CanBeCanceled ? own : token;
}
