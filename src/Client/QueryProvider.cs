using System.Linq.Expressions;
using System.Reflection;
using DryadNet.Operators;
using DryadNet.Queries;
using DryadNet.Storage;
using DryadNet.Storage.Untyped;

namespace DryadNet;

/// <summary>
/// Runs the queries of one context. Thread-safe. The program's queries come in through <see cref="IDryadProvider"/> and
/// <see cref="Start"/>, which prepare them for the abstract methods.
/// </summary>
internal abstract partial class QueryProvider : IDryadProvider, IDisposable
{
    private static readonly MethodInfo TypedExecute = typeof(IQueryProvider)
        .GetMethods()
        .Single(m => m is { Name: "Execute", IsGenericMethod: true });

    private int _disposed;

    protected abstract DryadOptions Options { get; }

    public IQueryable<T> CreateQuery<T>(Expression expression)
    {
        ArgumentNullException.ThrowIfNull(expression);
        return new DryadQuery<T>(this, expression);
    }

    public IQueryable CreateQuery(Expression expression)
    {
        ArgumentNullException.ThrowIfNull(expression);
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

    public TResult Execute<TResult>(Expression expression) => ((IDryadProvider)this).Execute<TResult>(expression, CancellationToken.None);

    public object? Execute(Expression expression)
    {
        ArgumentNullException.ThrowIfNull(expression);
        return TypedExecute.MakeGenericMethod(expression.Type).Invoke(this, BindingFlags.DoNotWrapExceptions, null, [expression], null);
    }

    TResult IDryadProvider.Execute<TResult>(Expression expression, CancellationToken cancellationToken)
    {
        ArgumentNullException.ThrowIfNull(expression);
        return WrappedProvider.SentDown(expression) is { } asked ? (TResult)(object)asked
            : QueryNodes.IsSequence(expression) ? (TResult)CreateQuery(expression)
            : PreparedQueries.Of(this, expression).Execute<TResult>(cancellationToken);
    }

    IEnumerator<T> IDryadProvider.Enumerate<T>(Expression query, CancellationToken cancellationToken) =>
        PreparedQueries.Of(this, query).Enumerate<T>(cancellationToken);

    DryadTable<T> IDryadProvider.Materialize<T>(Expression query, CancellationToken cancellationToken) =>
        PreparedQueries.Of(this, query).Materialize<T>(cancellationToken);

    Task<TResult> IDryadProvider.ExecuteAsync<TResult>(Expression scalar, CancellationToken cancellationToken) =>
        OwnThread.Run(() => PreparedQueries.Of(this, scalar).StartExecute<TResult>(cancellationToken), cancellationToken).Unwrap();

    Task<DryadTable<T>> IDryadProvider.MaterializeAsync<T>(Expression query, CancellationToken cancellationToken) =>
        OwnThread.Run(() => PreparedQueries.Of(this, query).StartMaterialize<T>(cancellationToken), cancellationToken).Unwrap();

    string IDryadProvider.Explain(Expression query, ExplainFormat format) => Explain(PreparedQueries.Of(this, query).Query, format);

    DryadTable<T> IDryadProvider.GetTable<T>(string uri) => PreparedQueries.GetTable<T>(this, uri);

    public DryadTable<T> GetTable<T>(string uri)
    {
        using var stores = StoreScope.Enter(StoreSettings.Of(Options), CancellationToken.None);
        return new StoredTable<T>(this, new TableSource<T>(uri));
    }

    /// <summary>Starts one job that writes the outputs.</summary>
    public DryadJob Start(IReadOnlyList<DryadOutput> outputs, CancellationToken cancellationToken, bool trustsSamples = false)
    {
        using var untyped = new RowOutputs(this, trustsSamples, cancellationToken);
        outputs = [.. outputs.Select(output => RowOutputs.NeedsColumns(output) ? untyped.Typed(output) : output)];
        outputs =
        [
            .. outputs.Select(output => output.Target is Outputs.DeltaTarget delta ? OpenDelta(output, delta, cancellationToken) : output),
        ];
        Expression[] queries = [.. outputs.Select(output => WrappedProvider.ExpressionOf(output.Source))];
        var prepared = PreparedQueries.Of(this, queries);
        return Submit(prepared.For(outputs), prepared.Name, cancellationToken);
    }

    public JobStatus Write(DryadOutput output, CancellationToken cancellationToken)
    {
        try
        {
            return Wait(Start([output], cancellationToken, trustsSamples: true), cancellationToken);
        }
        catch (DryadException e)
            when (RowOutputs.NeedsColumns(output) && e.Message.Contains(BeyondSampleException.Text, StringComparison.Ordinal))
        {
            return Wait(Start([output], cancellationToken), cancellationToken);
        }
    }

    /// <summary>The columns of a query's untyped rows, or null if only running it tells them.</summary>
    public RowColumns? ColumnsOf(Expression query, CancellationToken cancellationToken)
    {
        ThrowIfDisposed();
        NamedQuery prepared = PreparedQueries.Of(this, query).Query;
        return Planner(prepared.Name, cancellationToken).ColumnsOf(prepared.Expression);
    }

    private static JobStatus Wait(DryadJob job, CancellationToken cancellationToken)
    {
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

    public abstract TResult Execute<TResult>(NamedQuery scalar, CancellationToken cancellationToken);

    public abstract IEnumerator<T> Enumerate<T>(NamedQuery query, CancellationToken cancellationToken);

    public abstract DryadTable<T> Materialize<T>(NamedQuery query, CancellationToken cancellationToken);

    /// <summary>Blocks until the job has started, or if the provider has no other way, until it has ended.</summary>
    public virtual Task<TResult> StartExecute<TResult>(NamedQuery scalar, CancellationToken cancellationToken) =>
        Task.FromResult(Execute<TResult>(scalar, cancellationToken));

    /// <inheritdoc cref="StartExecute"/>
    public virtual Task<DryadTable<T>> StartMaterialize<T>(NamedQuery query, CancellationToken cancellationToken) =>
        Task.FromResult(Materialize<T>(query, cancellationToken));

    public abstract string Explain(NamedQuery query, ExplainFormat format);

    /// <summary>Starts one job. The token covers what happens before it starts; <see cref="DryadJob.Cancel"/> covers the rest.</summary>
    public abstract DryadJob Submit(IReadOnlyList<DryadOutput> outputs, string? name, CancellationToken cancellationToken);

    /// <summary>The slots that a job could use now. It throws if no job could start.</summary>
    public virtual int CheckSlots()
    {
        ThrowIfDisposed();
        return 1;
    }

    public void Dispose()
    {
        if (Interlocked.Exchange(ref _disposed, 1) == 0)
        {
            Close();
        }
    }

    /// <summary>A planner for a query that is not going to run.</summary>
    protected abstract Planner.QueryPlanner Planner(string? name, CancellationToken cancellationToken);

    /// <summary>Cancels the jobs and frees the tables. Called once.</summary>
    protected abstract void Close();

    protected void ThrowIfDisposed() => ObjectDisposedException.ThrowIf(Volatile.Read(ref _disposed) != 0, typeof(DryadContext));
}
