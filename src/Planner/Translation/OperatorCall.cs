using System.Reflection;

namespace DryadNet.Planner.Translation;

/// <summary>
/// A call of a query operator, with its arguments by what they are. LINQ's overloads of one name differ only in which lambdas, comparer
/// and values they take, so that is all that the translators ask.
/// </summary>
internal sealed class OperatorCall
{
    public OperatorCall(MethodCallExpression call, Func<Expression, Expression> prepare)
    {
        Method = call.Method;
        ParameterInfo[] parameters = Method.GetParameters();
        Type[] declared =
        [
            .. (Method.IsGenericMethod ? Method.GetGenericMethodDefinition() : Method)
                .GetParameters()
                .Select(parameter => parameter.ParameterType),
        ];
        for (int i = 0; i < parameters.Length; i++)
        {
            Expression argument = call.Arguments[i];
            Type? generic = declared[i].IsGenericType ? declared[i].GetGenericTypeDefinition() : null;
            if (i == 0 || generic == typeof(IEnumerable<>) || generic == typeof(IQueryable<>))
            {
                Sources.Add(argument);
            }
            else if (generic == typeof(Expression<>))
            {
                Lambdas.Add((LambdaExpression)prepare(argument.AsLambda() ?? (LambdaExpression)CapturedValue.Evaluate(argument)!));
            }
            else if (typeof(Delegate).IsAssignableFrom(declared[i]))
            {
                Lambdas.Add(argument.AsLambda() is { } lambda ? (LambdaExpression)prepare(lambda) : Invoking(argument, parameters[i]));
            }
            else if (generic == typeof(IComparer<>) || generic == typeof(IEqualityComparer<>))
            {
                ComparerArgument = argument;
            }
            else if (declared[i] != typeof(CancellationToken))
            {
                Values.Add(
                    argument is ConstantExpression constant
                        ? new CapturedValue(constant.Value, parameters[i].ParameterType, parameters[i].Name!)
                        : prepare(argument).As(parameters[i].ParameterType)
                );
            }
        }

        string lambdas = string.Join(
            ", ",
            Lambdas.Select(lambda =>
                lambda.Body is InvocationExpression { Expression: CapturedValue function } ? function.ToString() : SourceText.Of(lambda)
            )
        );

        // Generated code contains this text. With the count of a Take in it, each count would be compiled anew.
        Origin = $"{Name}({(Lambdas.Count == 0 && Values.Count > 0 ? "…" : SourceText.Shorten(lambdas))})";
    }

    public MethodInfo Method { get; }

    public string Name => Method.Name;

    public OperatorEntry Entry => field ??= OperatorTable.Of(Method);

    /// <summary>Whether its consumer may stop early.</summary>
    public bool IsStopped { get; init; }

    /// <summary>How messages name it.</summary>
    public string Origin { get; }

    public List<Expression> Sources { get; } = [];

    /// <summary>A delegate appears as a lambda that calls it.</summary>
    public List<LambdaExpression> Lambdas { get; } = [];

    public List<Expression> Values { get; } = [];

    public Expression? ComparerArgument { get; }

    public CapturedValue? Comparer =>
        ComparerArgument is not null && CapturedValue.Evaluate(ComparerArgument) is { } value
            ? new CapturedValue(value, value is StringComparer ? typeof(StringComparer) : ComparerArgument.Type, "comparer")
            : null;

    public LambdaExpression? Lambda => Lambdas.FirstOrDefault();

    public T Value<T>(int index = 0) => (T)CapturedValue.Evaluate(Values[index])!;

    /// <summary>An attribute of the one method that a lambda calls with just its parameters, or that a delegate is.</summary>
    public static T? AttributeOf<T>(LambdaExpression lambda)
        where T : Attribute =>
        lambda.Body switch
        {
            InvocationExpression { Expression: CapturedValue { Value: Delegate function } } invocation
                when invocation.Arguments.SequenceEqual(lambda.Parameters) => function.Method.GetCustomAttribute<T>(),
            MethodCallExpression call when call.Arguments.SequenceEqual(lambda.Parameters) => call.Method.GetCustomAttribute<T>(),
            BinaryExpression { Method: { } method } binary when lambda.Parameters.SequenceEqual([binary.Left, binary.Right]) =>
                method.GetCustomAttribute<T>(),
            _ => null,
        };

    private static LambdaExpression Invoking(Expression function, ParameterInfo parameter)
    {
        if (function is ConstantExpression { Value: Delegate value })
        {
            function = new CapturedValue(
                value,
                parameter.ParameterType,
                value.Method.Name.StartsWith('<') ? parameter.Name! : value.Method.Name
            );
        }

        Column[] parameters =
        [
            .. parameter
                .ParameterType.GetMethod("Invoke")!
                .GetParameters()
                .Select(argument => Expression.Parameter(argument.ParameterType)),
        ];
        return Expression.Lambda(parameter.ParameterType, Expression.Invoke(function, parameters), parameters);
    }
}
