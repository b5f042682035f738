using System.Runtime.CompilerServices;

namespace DryadNet.Planner.Expressions;

/// <summary>Expressions as a dictionary key: equal when they are the same code, whatever their lambdas call their parameters.</summary>
internal sealed class TreeKey : IEquatable<TreeKey>
{
    private readonly List<object?> _parts = [];
    private readonly Dictionary<Column, int> _bound = [];

    /// <param name="parts">Expressions, and anything else that has its own equality.</param>
    public TreeKey(params ReadOnlySpan<object?> parts)
    {
        foreach (object? part in parts)
        {
            if (part is Expression tree)
            {
                tree.Replace(Add);
            }

            _parts.Add(part is Expression ? "end" : part);
        }
    }

    public bool Equals(TreeKey? other) => other is not null && _parts.SequenceEqual(other._parts);

    public override bool Equals(object? obj) => Equals(obj as TreeKey);

    public override int GetHashCode()
    {
        var hash = new HashCode();
        _parts.ForEach(hash.Add);
        return hash.ToHashCode();
    }

    private Expression? Add(Expression node)
    {
        _parts.Add(node.NodeType);
        _parts.Add(node.Type);
        if (node is LambdaExpression lambda)
        {
            foreach (Column parameter in lambda.Parameters)
            {
                _bound.TryAdd(parameter, _bound.Count);
            }
        }

        _parts.Add(
            node switch
            {
                Column column => _bound.TryGetValue(column, out int index) ? index : column,
                ConstantExpression { Value: double or float or decimal } number => ((IFormattable)number.Value).ToString(
                    null,
                    System.Globalization.CultureInfo.InvariantCulture
                ),
                ConstantExpression { Value: null or string or Enum } plain => plain.Value,
                ConstantExpression constant => constant.Value.GetType().IsPrimitive ? constant.Value : new Identity(constant.Value),
                MemberExpression member => member.Member,
                MethodCallExpression call => call.Method,
                NewExpression creation => creation.Constructor,
                NewArrayExpression array => array.Expressions.Count,
                UnaryExpression unary => unary.Method,
                BinaryExpression { Conversion: null } binary => binary.Method,
                TypeBinaryExpression test => test.TypeOperand,
                MemberInitExpression init when init.Bindings.All(binding => binding is MemberAssignment) => new TreeKey(
                    [.. init.Bindings.Select(binding => binding.Member)]
                ),
                LambdaExpression or ConditionalExpression or InvocationExpression or DefaultExpression => null,

                // Any other node equals only itself.
                _ => node,
            }
        );
        return null;
    }

    private sealed class Identity(object value)
    {
        private readonly object _value = value;

        public override bool Equals(object? obj) => obj is Identity other && ReferenceEquals(_value, other._value);

        public override int GetHashCode() => RuntimeHelpers.GetHashCode(_value);
    }
}
