using System.Reflection;

namespace DryadNet.Planner.Expressions;

/// <summary>What is known of an expression before it runs. What is not known counts as impure and as able to throw.</summary>
internal static class Effects
{
    private static readonly Type[] ReadingTypes = [typeof(Enumerable), typeof(Queryable), typeof(Convert), typeof(Guid), typeof(string)];

    /// <summary>Types whose values are plain data, with operators that mean what their Equals and CompareTo mean.</summary>
    public static bool IsBuiltIn(Type type) =>
        (type = Nullable.GetUnderlyingType(type) ?? type).IsPrimitive
        || type.IsEnum
        || type == typeof(string)
        || type == typeof(decimal)
        || type == typeof(DateTime)
        || type == typeof(DateTimeOffset)
        || type == typeof(DateOnly)
        || type == typeof(TimeOnly)
        || type == typeof(TimeSpan)
        || type == typeof(Guid)
        || type == typeof(Utf8Text);

    /// <summary>Whether it gives the same value each time and does nothing else, so that it may be evaluated again or elsewhere.</summary>
    public static bool IsPure(Expression tree) => !tree.Contains(node => !IsPureNode(node));

    /// <summary>Whether a lambda's body may do more than give a value or throw. Queries over groups and collections do no more.</summary>
    public static bool MayAct(Expression tree) => tree.Contains(node => !IsPureNode(node) && !OnlyReads(node));

    public static bool MayThrow(Expression tree) =>
        tree.Replace(node => Predicates.IsPassingOnFailure(node) ? Expression.Default(node.Type) : null)
            .Contains(node => !IsSafeNode(node));

    /// <summary>Whether it may throw although some other expressions have not, which shows that what they dereference is not null.</summary>
    public static bool MayThrowAfter(Expression tree, IEnumerable<Expression> evaluated)
    {
        HashSet<TreeKey> notNull = [];
        for (var pending = new Stack<Expression>(evaluated); pending.TryPop(out Expression? node);)
        {
            if (node is MemberExpression { Expression: { Type.IsValueType: false } owner } && IsPure(owner))
            {
                notNull.Add(new TreeKey(owner));
            }

            Array.ForEach(AlwaysEvaluated(node), pending.Push);
        }

        return MayThrow(
            tree.Replace(node =>
                node is MemberExpression { Expression: { } owner } member && IsStored(member) && notNull.Contains(new TreeKey(owner))
                    ? Expression.Default(node.Type)
                    : null
            )
        );
    }

    private static Expression[] AlwaysEvaluated(Expression node) =>
        node switch
        {
            MemberExpression { Expression: { } owner } => [owner],
            UnaryExpression { Operand: { } operand } => [operand],
            BinaryExpression { NodeType: ExpressionType.AndAlso or ExpressionType.OrElse or ExpressionType.Coalesce } first => [first.Left],
            BinaryExpression both => [both.Left, both.Right],
            ConditionalExpression choice => [choice.Test],
            MethodCallExpression call => [.. call.Arguments.Prepend(call.Object).OfType<Expression>()],
            _ => [],
        };

    private static bool IsStored(MemberExpression member) =>
        member.Member is FieldInfo || Members.TrivialGetter((PropertyInfo)member.Member) is not null;

    private static bool IsPureNode(Expression node) =>
        node switch
        {
            MethodCallExpression call when IsEncoding(call.Method) => true,
            MethodCallExpression call
                when IsPlainLookup(call) || call.Method.DeclaringType == typeof(LinqErrors) || RowIntrinsics.IsPure(call) => true,
            MethodCallExpression or MemberExpression when PatternIntrinsics.IsPure(node) || ReadsState(node) => true,
            MethodCallExpression call => IsPure(call.Method) && call.Arguments.All(argument => IsPlainArgument(argument.Type)),
            MemberExpression { Member: PropertyInfo property } member => Members.TrivialGetter(property) is not null
                || (member.Expression is not null && IsPure(property.GetMethod!))
                || IsCulture(property),
            NewExpression { Constructor: { } constructor } => IsBuiltIn(node.Type) || Members.TrivialConstructor(constructor) is not null,
            MemberInitExpression init => init.Bindings.All(binding => Shapes.StoredField(binding) is not null),
            UnaryExpression { Method: { } method } => IsPure(method),
            BinaryExpression { Method: { } method } => IsPure(method) || Equalities.IsRecordOperator(method),
            InvocationExpression or IndexExpression or ListInitExpression or DynamicExpression => false,
            _ => true,
        };

    private static bool OnlyReads(Expression node) =>
        node switch
        {
            MethodCallExpression { Method: { DeclaringType: { } type, Name: var name } } call => type.IsFramework()
                && (
                    ReadingTypes.Contains(type) || name is "get_Item" or "Contains" or "ContainsKey" or "GetValueOrDefault" or "op_Implicit"
                )
                && call.Arguments.All(argument => argument is LambdaExpression || !argument.Type.IsAssignableTo(typeof(Delegate))),
            MemberExpression member => member.Member.DeclaringType!.IsFramework(),
            _ => false,
        };

    /// <summary>Whether it is one of the engine's own functions that turn a plain value into a number.</summary>
    private static bool IsEncoding(MethodInfo method) =>
        method.DeclaringType == typeof(SortPrefix)
        || method.DeclaringType == typeof(StableHash)
        || method.DeclaringType == typeof(DistinctHash)
        || method.DeclaringType == typeof(Windows.WindowTime)
        || (method.DeclaringType == typeof(Percentiles) && method.Name == nameof(Percentiles.Key));

    private static bool IsPlainLookup(MethodCallExpression call) =>
        HashCapturedCollections.IsLookup(call, out _, out Expression value) && IsBuiltIn(value.Type);

    /// <summary>Reading an aggregate's result may throw, but changes nothing.</summary>
    private static bool ReadsState(Expression node) =>
        node is MemberExpression { Member.DeclaringType: { } type }
        && (
            type == typeof(DecimalSumState)
            || type == typeof(IntegerSumState)
            || (type.IsGenericType && type.GetGenericTypeDefinition() == typeof(GuardedState<>))
        );

    private static bool IsCulture(PropertyInfo property) => property.DeclaringType == typeof(System.Globalization.CultureInfo);

    private static bool IsPlainArgument(Type type) =>
        IsBuiltIn(type)
        || type == typeof(TextArena)
        || type == typeof(System.Text.RegularExpressions.Regex)
        || typeof(IFormatProvider).IsAssignableFrom(type)
        || (type.IsArray && IsBuiltIn(type.GetElementType()!));

    private static bool IsPure(MethodInfo method) =>
        method.DeclaringType is { } type && type != typeof(Guid) && !DependsOnProcess(method)
            ? IsBuiltIn(type) || type == typeof(Math) || type == typeof(MathF) || type == typeof(Utf8Strings) || type == typeof(DecimalMath)
            : method.IsSpecialName;

    private static bool DependsOnProcess(MethodInfo method) =>
        method.Name is nameof(GetHashCode) or nameof(DateTime.ToLocalTime) or nameof(DateTime.ToUniversalTime);

    private static bool IsSafeNode(Expression node) =>
        node switch
        {
            Column or ConstantExpression or DefaultExpression or Leaf or ConditionalExpression or TypeBinaryExpression => true,
            MemberExpression { Expression: null } member => IsStored(member) || member.Member.DeclaringType!.IsFramework(),
            MemberExpression { Expression: { } owner } member => (owner.Type.IsValueType || owner is CapturedValue { Value: not null })
                && (IsStored(member) || (IsBuiltIn(owner.Type) && member.Member.Name != nameof(Nullable<>.Value))),
            MethodCallExpression call when IsEncoding(call.Method) => true,
            MethodCallExpression call when IsTotalMath(call.Method) || RowIntrinsics.IsRow(call, out _, out _) => true,
            MethodCallExpression call => TextIntrinsics.IsDecode(call, out _) || call.Method == TextIntrinsics.Equal || IsPlainLookup(call),
            NewExpression creation => creation.Constructor is null || Members.TrivialConstructor(creation.Constructor) is not null,
            NewArrayExpression { NodeType: ExpressionType.NewArrayInit } => true,
            MemberInitExpression => IsPureNode(node),
            UnaryExpression unary => unary.NodeType switch
            {
                ExpressionType.Not
                or ExpressionType.TypeAs
                or ExpressionType.Negate
                or ExpressionType.UnaryPlus
                or ExpressionType.OnesComplement => unary.Method is null,
                ExpressionType.Convert => IsSafeConversion(unary),
                _ => false,
            },
            BinaryExpression binary => binary.NodeType switch
            {
                ExpressionType.Equal
                or ExpressionType.NotEqual
                or ExpressionType.LessThan
                or ExpressionType.LessThanOrEqual
                or ExpressionType.GreaterThan
                or ExpressionType.GreaterThanOrEqual => binary.Method is null
                    || IsBuiltIn(binary.Method.DeclaringType!)
                    || (Equalities.IsRecordOperator(binary.Method) && binary.Right is ConstantExpression),
                ExpressionType.Divide or ExpressionType.Modulo => binary.Method is null
                    && (
                        binary.Type == typeof(double)
                        || binary.Type == typeof(float)
                        || binary.Right is ConstantExpression { Value: > 0 or > 0L }
                    ),
                ExpressionType.AddChecked
                or ExpressionType.SubtractChecked
                or ExpressionType.MultiplyChecked
                or ExpressionType.ArrayIndex => false,
                _ => binary.Method is null && binary.Conversion is null,
            },
            _ => false,
        };

    /// <summary>Whether it is a function of <see cref="Math"/> that has a result for all arguments, even if that is NaN.</summary>
    private static bool IsTotalMath(MethodInfo method) =>
        (method.DeclaringType == typeof(Math) || method.DeclaringType == typeof(MathF))
        && method.Name is not (nameof(Math.Sign) or nameof(Math.Clamp))
        && (
            method.Name is nameof(Math.Min) or nameof(Math.Max)
            || method
                .GetParameters()
                .All(parameter => parameter.ParameterType == typeof(double) || parameter.ParameterType == typeof(float))
        );

    private static bool IsSafeConversion(UnaryExpression conversion)
    {
        (Type from, Type to) = (conversion.Operand.Type, conversion.Type);
        return conversion.Method is null
            && (to.IsAssignableFrom(from) || (from.IsValueType && to.IsValueType && (to.CanBeNull() || !from.CanBeNull())));
    }
}
