using System.Linq.Expressions;
using System.Reflection;
using DryadNet.Operators;

namespace DryadNet;

/// <summary>Runs the queries of one context. Thread-safe.</summary>
internal abstract class QueryProvider : IDryadProvider, IDisposable
{
    private static readonly MethodInfo TypedExecute = typeof(IQueryProvider)
        .GetMethods()
        .Single(m => m is { Name: "Execute", IsGenericMethod: true });

    private int _disposed;

    public IQueryable<T> CreateQuery<T>(Expression expression) => new DryadQuery<T>(this, expression);

    public IQueryable CreateQuery(Expression expression)
    {
        Type queryable =
            expression
                .Type.GetInterfaces()
                .Prepend(expression.Type)
                .FirstOrDefault(type => type.IsGenericType && type.GetGenericTypeDefinition() == typeof(IQueryable<>))
            ?? throw new ArgumentException($"The expression is a {expression.Type}, not a query.", nameof(expression));
        return (IQueryable)
            Activator.CreateInstance(typeof(DryadQuery<>).MakeGenericType(queryable.GenericTypeArguments), this, expression)!;
    }

    /// <summary>A query whose expression is a <see cref="QueryRoot"/> over the source.</summary>
    public IQueryable<T> Root<T>(object source)
    {
        ThrowIfDisposed();
        return CreateQuery<T>(new QueryRoot(this, source, typeof(T)));
    }

    public TResult Execute<TResult>(Expression expression) => Execute<TResult>(expression, CancellationToken.None);

    public object? Execute(Expression expression) =>
        typeof(IQueryable).IsAssignableFrom(expression.Type)
            ? CreateQuery(expression)
            : TypedExecute.MakeGenericMethod(expression.Type).Invoke(this, BindingFlags.DoNotWrapExceptions, null, [expression], null);

    public DryadTable<T> GetTable<T>(string uri) => new StoredTable<T>(this, new Storage.TableSource<T>(uri));

    public JobStatus Write(DryadOutput output, CancellationToken cancellationToken)
    {
        DryadJob job = Submit([output], cancellationToken);

        // Waiting out a cancelled job means that its staged files are gone when the call throws.
        using CancellationTokenRegistration registration = cancellationToken.Register(job.Cancel);
        try
        {
            return job.Wait(CancellationToken.None);
        }
        catch (OperationCanceledException) when (cancellationToken.IsCancellationRequested)
        {
            throw new OperationCanceledException(cancellationToken);
        }
    }

    public abstract TResult Execute<TResult>(Expression scalar, CancellationToken cancellationToken);

    public abstract IEnumerator<T> Enumerate<T>(Expression query, CancellationToken cancellationToken);

    public abstract DryadTable<T> Materialize<T>(Expression query, CancellationToken cancellationToken);

    public abstract string Explain(Expression query, ExplainFormat format);

    /// <summary>Starts one job. The token covers what happens before it starts; <see cref="DryadJob.Cancel"/> covers the rest.</summary>
    public abstract DryadJob Submit(IReadOnlyList<DryadOutput> outputs, CancellationToken cancellationToken);

    public void Dispose()
    {
        if (Interlocked.Exchange(ref _disposed, 1) == 0)
        {
            Close();
        }
    }

    /// <summary>Cancels the jobs and frees the tables. Called once.</summary>
    protected abstract void Close();

    protected void ThrowIfDisposed() => ObjectDisposedException.ThrowIf(Volatile.Read(ref _disposed) != 0, typeof(DryadContext));
}
