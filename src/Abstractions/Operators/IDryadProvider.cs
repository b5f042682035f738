using System.Linq.Expressions;

namespace DryadNet.Operators;

/// <summary>What the operators that run a job ask of a context's query provider.</summary>
internal interface IDryadProvider : IQueryProvider
{
    DryadTable<T> Materialize<T>(Expression query, CancellationToken cancellationToken);

    Task<DryadTable<T>> MaterializeAsync<T>(Expression query, CancellationToken cancellationToken);

    DryadTable<T> GetTable<T>(string uri);

    /// <summary>Runs one output as a job and waits for it.</summary>
    JobStatus Write(DryadOutput output, CancellationToken cancellationToken);

    IEnumerator<T> Enumerate<T>(Expression query, CancellationToken cancellationToken);

    TResult Execute<TResult>(Expression scalar, CancellationToken cancellationToken);

    Task<TResult> ExecuteAsync<TResult>(Expression scalar, CancellationToken cancellationToken);

    string Explain(Expression query, ExplainFormat format);

    /// <summary>The expression as it reaches the context, after any provider of another library on the way has rewritten it.</summary>
    Expression Unwrap(Expression expression) => expression;
}
