using System.Reflection;
using System.Runtime.CompilerServices;

namespace DryadNet.Planner.CSharp;

/// <summary>
/// Writes an expression tree as C# that means what <see cref="LambdaExpression.Compile()"/> would make of it. Every piece
/// of code returned is a primary expression of exactly its node's type, so no context changes how it parses, which
/// overload it calls, or whether it checks for overflow.
/// </summary>
internal sealed partial class ExpressionWriter(TypeNames names)
{
    // The variables that the tree itself declares, while they are in scope.
    private readonly Dictionary<ParameterExpression, string> _variables = [];
    private Func<Expression, string?> _resolve = _ => null;

    // Where statements and local functions go; null between calls of Write.
    private CodeWriter? _code;
    private int _nameCount;

    // Inside a nested expression tree, where C# allows no statement and no switch.
    private bool _quoted;

    /// <summary>
    /// Returns the expression, after writing any local functions that it needs to <paramref name="code"/>.
    /// <paramref name="resolve"/> gives the code of free parameters and extension nodes, and may itself call this method.
    /// </summary>
    public string Write(Expression e, CodeWriter code, Func<Expression, string?> resolve)
    {
        (CodeWriter? outerCode, Func<Expression, string?> outerResolve) = (_code, _resolve);
        (_code, _resolve) = (outerCode ?? code, resolve);
        try
        {
            return Value(e);
        }
        finally
        {
            (_code, _resolve) = (outerCode, outerResolve);
        }
    }

    private CodeWriter Code => _code!;

    private string Value(Expression e) =>
        !RuntimeHelpers.TryEnsureSufficientExecutionStack()
            ? ValueOnNewStack(e)
            : e switch
            {
                ParameterExpression variable => Variable(variable),
                { NodeType: ExpressionType.Extension } => Resolved(e)
                    ?? Value(e.CanReduce ? e.Reduce() : throw Unwritable(e, "nothing gives its value")),
                ConstantExpression constant => Constant(constant),
                DefaultExpression when e.Type != typeof(void) => $"default({names.Of(e.Type)})",
                MemberExpression member => Member(member),
                MethodCallExpression call => Call(_quoted ? call : GroupCalls.Replace(call) ?? call),
                IndexExpression index => Index(index),
                InvocationExpression invocation => Invocation(invocation),
                NewExpression creation => New(creation),
                NewArrayExpression array => NewArray(array),
                MemberInitExpression init when _quoted || IsPlain(init) => $"{Creation(init.NewExpression)} {Bindings(init.Bindings)}",
                ListInitExpression init when _quoted => $"{Creation(init.NewExpression)} {Elements(init.Initializers)}",
                LambdaExpression lambda => Closure(lambda, lambda.Type),
                TypeBinaryExpression test => TypeTest(test),
                { CanReduce: true } => Value(e.Reduce()),
                BinaryExpression binary => Binary(binary),
                UnaryExpression { NodeType: not ExpressionType.Throw } unary when e.Type != typeof(void) => Unary(unary),
                ConditionalExpression choice when e.Type != typeof(void) =>
                    $"({Opaque(choice.Test)} ? {As(choice.IfTrue, e.Type)} : {As(choice.IfFalse, e.Type)})",
                BlockExpression { Variables.Count: 0, Expressions.Count: 1 } block when e.Type == block.Result.Type => Value(block.Result),
                DynamicExpression or RuntimeVariablesExpression => throw Unwritable(e, "it is bound at run time"),
                _ => LocalFunction(e),
            };

    private string ValueOnNewStack(Expression e) => LargeStack.Run(() => Value(e));

    private string Variable(ParameterExpression variable) =>
        _variables.GetValueOrDefault(variable) ?? Resolved(variable) ?? throw Unwritable(variable, "the variable is not in scope");

    private string? Resolved(Expression e) =>
        _resolve(e) is not { } code ? null
        : Identifiers.IsPath(code) ? code
        : $"({code})";

    private string Constant(ConstantExpression constant) =>
        constant.Value switch
        {
            null => $"(({names.Of(constant.Type)})null)",
            Type type => Cast(Literals.Of(type, names), typeof(Type), constant.Type.IsVisible ? constant.Type : typeof(Type)),
            { } value when Trees.IsLiteral(value) => Cast(Literals.Of(value, names), value.GetType(), constant.Type),
            _ => Resolved(constant) ?? throw Unwritable(constant, $"a constant of type {constant.Type} has no literal"),
        };

    private string As(Expression e, Type type) => Cast(Value(e), e.Type, type);

    private string Cast(string code, Type from, Type to) => from == to ? code : $"(({names.Of(to)}){code})";

    // C# folds operators on constants, and where the tree would throw or saturate it reports an error or gives zero.
    private string Opaque(Expression e) => IsConstant(e) ? $"(({names.Of(e.Type)}?){Value(e)}).Value" : Value(e);

    private static bool IsConstant(Expression e) =>
        (e.Type.IsPrimitive || e.Type.IsEnum || e.Type == typeof(decimal))
        && e switch
        {
            ConstantExpression or DefaultExpression or NewExpression => true,
            MemberExpression { Member: FieldInfo { IsStatic: true } field } => field.IsLiteral || field.FieldType == typeof(decimal),
            BlockExpression block => IsConstant(block.Result),
            InvocationExpression { Expression: LambdaExpression lambda, Arguments.Count: 0 } => IsConstant(lambda.Body),
            _ => e.NodeType == ExpressionType.Extension && e.CanReduce && IsConstant(e.Reduce()),
        };

    /// <summary>Evaluates a value once, for a body that needs it under a name.</summary>
    private string Let(string value, Type type, Type result, Func<string, string> body)
    {
        string name = NewName(null);
        return Bind(name, value, type, result, body(name));
    }

    // A variable of a switch arm is scoped to that arm, so the code may be embedded twice.
    private string Bind(string name, string value, Type type, Type result, string body) =>
        _quoted
            ? $"((global::System.Func<{names.Of(type)}, {names.Of(result)}>)({name} => {body})).Invoke({value})"
            : $"({value} switch {{ var {name} => {body} }})";

    // The last underscore keeps these names apart from the caller's.
    private string NewName(string? hint) => $"{(Identifiers.Hint(hint) is { Length: > 0 and < 20 } stem ? stem : "value")}{++_nameCount}_";

    /// <summary>Gives the variables new names until the result is disposed.</summary>
    private Scope Declare(IEnumerable<ParameterExpression> variables)
    {
        var scope = new Scope(_variables, [.. variables.Select(v => (v, _variables.GetValueOrDefault(v)))]);
        foreach (ParameterExpression variable in variables)
        {
            _variables[variable] = NewName(variable.Name);
        }

        return scope;
    }

    private string Lambda(LambdaExpression lambda)
    {
        using Scope scope = Declare(lambda.Parameters);
        ParameterInfo[] signature = lambda.Type.GetMethod("Invoke")!.GetParameters();
        string parameters = string.Join(
            ", ",
            lambda.Parameters.Select((p, i) => $"{AccessorClass.Modifier(signature[i])}{names.Of(p.Type)} {_variables[p]}")
        );
        if (_quoted)
        {
            return $"({parameters}) => {(lambda.ReturnType == typeof(void) ? Value(lambda.Body) : As(lambda.Body, lambda.ReturnType))}";
        }

        string? result = null;
        CodeWriter body = Aside(() =>
        {
            if (lambda.ReturnType == typeof(void))
            {
                Statement(lambda.Body, Destination.Discard);
            }
            else
            {
                result = As(lambda.Body, lambda.ReturnType);
            }
        });
        if (result is not null && body.IsEmpty)
        {
            return $"({parameters}) => {result}";
        }

        var block = new CodeWriter();
        using (block.Block($"({parameters}) =>"))
        {
            block.Line((body + (result is null ? "" : $"return {result};")).TrimEnd('\n'));
        }

        return block.ToString().TrimEnd('\n');
    }

    /// <summary>The lambda as a delegate or as an expression tree.</summary>
    private string Closure(LambdaExpression lambda, Type type)
    {
        // It captures copies, because it may run after the caller's loop has put another row in its variables.
        List<ParameterExpression> copied = _quoted ? [] : FreeAndOnlyRead(lambda);
        List<string> originals = copied.ConvertAll(Variable);
        using Scope scope = Declare(copied);
        bool outer = _quoted;
        _quoted |= type != lambda.Type;
        string code = $"(({names.Of(type)})({Lambda(lambda)}))";
        _quoted = outer;
        return copied.Index().Aggregate(code, (body, v) => Bind(_variables[v.Item], originals[v.Index], v.Item.Type, type, body));
    }

    // The tree's own variables are never copied: a delegate may read them after they change.
    private List<ParameterExpression> FreeAndOnlyRead(Expression e) => VariableUses.OnlyRead(e).FindAll(v => !_variables.ContainsKey(v));

    /// <summary>Collects what the action writes, instead of adding it to the current code.</summary>
    private CodeWriter Aside(Action write)
    {
        CodeWriter? outer = _code;
        _code = new CodeWriter();
        try
        {
            write();
            return _code;
        }
        finally
        {
            _code = outer;
        }
    }

    private static DryadPlanException Unwritable(Expression e, string reason) =>
        new(
            $"The {e.NodeType} expression '{e}' cannot be compiled, because {reason}. Move it into a method, and call that from the query."
        );

    private readonly struct Scope(Dictionary<ParameterExpression, string> variables, (ParameterExpression Variable, string? Name)[] hidden)
        : IDisposable
    {
        public void Dispose()
        {
            foreach ((ParameterExpression variable, string? name) in hidden)
            {
                variables.Remove(variable);
                if (name is not null)
                {
                    variables[variable] = name;
                }
            }
        }
    }
}
