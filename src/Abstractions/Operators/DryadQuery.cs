using System.Collections;
using System.Linq.Expressions;

namespace DryadNet.Operators;

/// <summary>A query of a context. The leaves of its expression are <see cref="QueryRoot"/>s.</summary>
internal sealed class DryadQuery<T>(IDryadProvider provider, Expression expression) : IOrderedQueryable<T>
{
    public Type ElementType => typeof(T);

    public Expression Expression => expression;

    public IQueryProvider Provider => provider;

    public IEnumerator<T> GetEnumerator() => provider.Enumerate<T>(expression, CancellationToken.None);

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

    public override string ToString() => expression.ToString();
}
