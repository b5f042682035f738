using System.Collections.ObjectModel;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace DryadNet.Planner.CSharp;

// Members and calls. A receiver is cast to the type that declares the member, arguments to the parameters' types, and
// type arguments are spelled out, which leaves overload resolution only one choice.
internal sealed partial class ExpressionWriter
{
    private const BindingFlags AnyMember = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;

    private string Member(MemberExpression e) =>
        e.Member is PropertyInfo property
            ? Call(e.Expression, property.GetMethod!, [])
            : $"{Receiver(e.Expression, e.Member.DeclaringType!)}.{Identifiers.Escape(e.Member.Name)}";

    private string Index(IndexExpression e) =>
        e.Indexer is { } indexer
            ? Call(e.Object, indexer.GetMethod!, e.Arguments)
            : $"{Value(e.Object!)}[{string.Join(", ", e.Arguments.Select(Value))}]";

    private string Assignment(BinaryExpression e)
    {
        (Expression? instance, PropertyInfo? property, IEnumerable<Expression> index) = PropertyOf(e.Left);
        if (property is null || (IsAccessible(property, property.SetMethod!) && !IsInterfaceOnStruct(instance, property)))
        {
            string target = property is null
                ? Value(e.Left)
                : PropertySyntax(Receiver(instance, Origin(property.SetMethod!)), property, Arguments(property.SetMethod!, [.. index]));
            return $"({target} = {As(e.Right, e.Type)})";
        }

        ParameterExpression value = Expression.Variable(e.Type);
        return Value(
            Expression.Block([value], Expression.Call(instance, property.SetMethod!, [.. index, Expression.Assign(value, e.Right)]), value)
        );
    }

    private static (Expression? Instance, PropertyInfo? Property, IEnumerable<Expression> Index) PropertyOf(Expression e) =>
        e switch
        {
            MemberExpression member => (member.Expression, member.Member as PropertyInfo, []),
            IndexExpression index => (index.Object, index.Indexer, index.Arguments),
            _ => (null, null, []),
        };

    // A struct is not cast: that would copy it, and the callee may change it.
    private string Receiver(Expression? instance, Type owner) =>
        instance is null ? names.Of(owner)
        : instance.Type.IsValueType ? Named(instance)
        : Cast(Named(instance), instance.Type, owner);

    // The receiver's assembly has to be referenced even if the code never spells its type.
    private string Named(Expression e)
    {
        names.Of(e.Type);
        return Value(e);
    }

    private static Type Origin(MethodInfo method) => method.GetBaseDefinition().DeclaringType!;

    private string Call(MethodCallExpression e) =>
        MethodGroup(e) is { } group ? Cast(group.Code, group.Type, e.Type) : Call(e.Object, e.Method, e.Arguments);

    private string Call(Expression? instance, MethodInfo method, ReadOnlyCollection<Expression> arguments)
    {
        if (NeedsTemporaries(method, arguments))
        {
            return Value(WithTemporaries(instance, method, arguments, (target, values) => Expression.Call(target, method, values)));
        }

        if (instance is null)
        {
            // Operators on decimals fold like those on integers.
            bool folds =
                method.DeclaringType!.Assembly == typeof(decimal).Assembly
                && OperatorSyntax.Symbol(method) is not null
                && IsConstant(arguments[^1]);
            return StaticCall(method, folds ? [.. arguments.Select(Opaque)] : Arguments(method, arguments));
        }

        if (method.DeclaringType!.IsArray)
        {
            string[] parts = [Value(instance), .. Arguments(method, arguments)];
            return method.Name == "Set"
                ? $"{parts[0]}[{string.Join(", ", parts[1..^1])}] = {parts[^1]}"
                : $"{parts[0]}[{string.Join(", ", parts[1..])}]";
        }

        if (IsInterfaceOnStruct(instance, method))
        {
            return ConstrainedCall(instance, method, arguments);
        }

        if (NeedsAccessor(method))
        {
            if (instance.Type.IsValueType && !IsVariable(instance))
            {
                return Value(WithTemporaries(instance, method, arguments, (target, values) => Expression.Call(target, method, values)));
            }

            string receiver = (instance.Type.IsValueType ? "ref " : "") + Value(instance);
            return $"{names.Accessor(method)}({string.Join(", ", [receiver, .. Arguments(method, arguments)])})";
        }

        // An override that narrows the return type is a definition of its own here, so the result keeps its type.
        return MemberCall(Receiver(instance, Origin(method)), method, Arguments(method, arguments));
    }

    private string StaticCall(MethodInfo method, params string[] arguments)
    {
        string owner = names.Of(method.DeclaringType!);
        if (NeedsAccessor(method))
        {
            return $"{names.Accessor(method)}({string.Join(", ", [$"default({owner})", .. arguments])})";
        }

        if (OperatorSyntax.Symbol(method) is not { } symbol)
        {
            return MemberCall(owner, method, arguments);
        }

        arguments = Array.ConvertAll(arguments, a => a.StartsWith("in ", StringComparison.Ordinal) ? a[3..] : a);
        string code =
            arguments.Length == 2 ? $"{arguments[0]} {symbol} {arguments[1]}"
            : symbol == OperatorSyntax.Cast ? $"({names.Of(method.ReturnType)}){arguments[0]}"
            : symbol + arguments[0];
        return symbol is "+" or "-" or "*" or "/" or OperatorSyntax.Cast
            ? Context(method.Name.StartsWith("op_Checked", StringComparison.Ordinal), code)
            : $"({code})";
    }

    private string MemberCall(string receiver, MethodInfo method, string[] arguments)
    {
        if (PropertyOf(method) is { } property && HasSyntax(property))
        {
            return method.ReturnType == typeof(void)
                ? $"{PropertySyntax(receiver, property, arguments[..^1])} = {arguments[^1]}"
                : PropertySyntax(receiver, property, arguments);
        }

        return $"{receiver}.{MethodName(method)}({string.Join(", ", arguments)})";
    }

    private string MethodName(MethodInfo method) =>
        Identifiers.Escape(method.Name) + AccessorClass.Arguments(method.GetGenericArguments(), names);

    private static string PropertySyntax(string receiver, PropertyInfo property, string[] index) =>
        index.Length == 0 ? $"{receiver}.{Identifiers.Escape(property.Name)}" : $"{receiver}[{string.Join(", ", index)}]";

    private static PropertyInfo? PropertyOf(MethodInfo accessor) =>
        Array.Find(
            accessor.IsSpecialName || accessor.Name.StartsWith("get_", StringComparison.Ordinal)
                ? accessor.DeclaringType!.GetProperties(AnyMember | BindingFlags.DeclaredOnly)
                : [],
            p => p.GetMethod?.HasSameMetadataDefinitionAs(accessor) == true || p.SetMethod?.HasSameMetadataDefinitionAs(accessor) == true
        );

    // The properties with parameters that F# and Visual Basic declare are methods to C#, unless they are the default one.
    private static bool HasSyntax(PropertyInfo property) =>
        property.GetIndexParameters().Length == 0
        || (
            !property.GetAccessors(nonPublic: true)[0].IsStatic
            && property.DeclaringType!.GetCustomAttribute<DefaultMemberAttribute>()?.MemberName == property.Name
        );

    private static bool IsAccessible(PropertyInfo property, MethodInfo accessor) => HasSyntax(property) && !NeedsAccessor(accessor);

    private static bool NeedsAccessor(MethodBase member)
    {
        if (member is MethodInfo method)
        {
            bool isExplicit = method.IsPrivate && method.IsVirtual;
            bool isEvent = method.IsSpecialName && method.Name.Split('_')[0] is "add" or "remove";
            bool isInit =
                method.ReturnType == typeof(void)
                && method.IsSpecialName
                && Array.Exists(method.ReturnParameter.GetRequiredCustomModifiers(), m => m.Name == nameof(IsExternalInit));
            if (isExplicit || isEvent || isInit || OperatorSyntax.Symbol(method) == "")
            {
                return true;
            }
        }

        // In Box<int>, Put(T) and Put(int) look the same, and C# always picks the second.
        return (member.DeclaringType!.IsGenericType || member.IsGenericMethod)
            && !AssemblyAliases.IsGlobal(member.Module.Assembly)
            && member.DeclaringType is not { IsAbstract: true, IsSealed: true }
            && member.Name is not ("op_Implicit" or "op_Explicit")
            && member
                .DeclaringType.GetMember(member.Name, AnyMember | BindingFlags.DeclaredOnly)
                .OfType<MethodBase>()
                .Any(other => LooksLike(other, member));
    }

    private static bool LooksLike(MethodBase other, MethodBase member)
    {
        Type[] arguments = member.IsGenericMethod ? member.GetGenericArguments() : [];
        if (
            other.MetadataToken == member.MetadataToken
            || other.IsStatic != member.IsStatic
            || (other.IsGenericMethod ? other.GetGenericArguments().Length : 0) != arguments.Length
        )
        {
            return false;
        }

        return other
            .GetParameters()
            .Select(p => p.ParameterType.IsGenericMethodParameter ? arguments[p.ParameterType.GenericParameterPosition] : p.ParameterType)
            .SequenceEqual(member.GetParameters().Select(p => p.ParameterType));
    }

    private static bool IsInterfaceOnStruct(Expression? instance, MemberInfo member) =>
        instance is { Type.IsValueType: true } && member.DeclaringType!.IsInterface;

    // Through a type parameter, an interface's method runs on the struct itself, with no box.
    private string ConstrainedCall(Expression instance, MethodInfo method, IReadOnlyList<Expression> arguments)
    {
        if (_quoted)
        {
            return MemberCall(As(instance, method.DeclaringType!), method, Arguments(method, arguments));
        }

        string name = NewName("Call");
        string byRef = !Receivers.IsImmutable(instance.Type) && IsVariable(instance) ? "ref " : "";
        ParameterInfo[] parameters = method.GetParameters();
        string signature = string.Concat(
            parameters.Select(p => $", {AccessorClass.Modifier(p)}{names.Of(AccessorClass.ValueType(p))} {name}p{p.Position}")
        );
        string body = MemberCall(name + "this", method, [.. parameters.Select(p => $"{AccessorClass.Modifier(p)}{name}p{p.Position}")]);
        Code.Line($"static {names.Of(method.ReturnType)} {name}<TStruct>({byRef}TStruct {name}this{signature})");
        Code.Line($"    where TStruct : {names.Of(method.DeclaringType!)} => {body};");
        return $"{name}({string.Join(", ", [byRef + Value(instance), .. Arguments(method, arguments)])})";
    }

    private string[] Arguments(MethodBase method, IReadOnlyList<Expression> arguments)
    {
        ParameterInfo[] parameters = method.GetParameters();
        string Argument(Expression argument, int i) =>
            parameters[i].ParameterType.IsByRef && IsVariable(argument)
                ? AccessorClass.Modifier(parameters[i]) + Value(argument)
                : As(argument, AccessorClass.ValueType(parameters[i]));

        return [.. arguments.Select(Argument)];
    }

    private bool IsVariable(Expression e) =>
        e switch
        {
            ParameterExpression or BinaryExpression { NodeType: ExpressionType.ArrayIndex } or IndexExpression { Indexer: null } => true,
            MethodCallExpression { Object.Type.IsArray: true, Method: { Name: "Get", DeclaringType.IsArray: true } } => true,
            MemberExpression { Member: FieldInfo { IsInitOnly: false, IsLiteral: false }, Expression: var owner } => owner
                is not { Type.IsValueType: true }
                || IsVariable(owner),
            { NodeType: ExpressionType.Extension } => _resolve(e) is { } code && Identifiers.IsPath(code),
            _ => e.NodeType == ExpressionType.Unbox && !IsNullable(e.Type),
        };

    private bool NeedsTemporaries(MethodBase method, ReadOnlyCollection<Expression> arguments) =>
        !_quoted && Array.Exists(method.GetParameters(), p => p.ParameterType.IsByRef && !IsVariable(arguments[p.Position]));

    // What is passed by reference but is no variable goes through one, and a settable property is written back unless it is `in`.
    private BlockExpression WithTemporaries(
        Expression? instance,
        MethodBase method,
        IReadOnlyList<Expression> arguments,
        Func<Expression?, Expression[], Expression> call
    )
    {
        List<ParameterExpression> temporaries = [];
        List<Expression> before = [];
        List<Expression> after = [];
        ParameterExpression Spill(Expression e)
        {
            temporaries.Add(Expression.Variable(e.Type));
            before.Add(Expression.Assign(temporaries[^1], e));
            return temporaries[^1];
        }

        Expression? Pin(Expression? owner) => owner is null || (owner.Type.IsValueType && IsVariable(owner)) ? owner : Spill(owner);

        Expression ByReference(Expression argument)
        {
            if (PropertyOf(argument).Property is not { CanWrite: true })
            {
                return Spill(argument);
            }

            Expression place = argument is IndexExpression index
                ? index.Update(Pin(index.Object)!, [.. index.Arguments.Select(Spill)])
                : ((MemberExpression)argument).Update(Pin(((MemberExpression)argument).Expression));
            ParameterExpression copy = Spill(place);
            after.Add(Expression.Assign(place, copy));
            return copy;
        }

        Expression? target = Pin(instance);
        ParameterInfo[] parameters = method.GetParameters();
        Expression invocation = call(
            target,
            [
                .. arguments.Select(
                    (a, i) =>
                        !parameters[i].ParameterType.IsByRef ? Spill(a)
                        : IsVariable(a) ? a
                        : parameters[i] is { IsIn: true, IsOut: false } ? Spill(a)
                        : ByReference(a)
                ),
            ]
        );
        if (invocation.Type == typeof(void))
        {
            return Expression.Block(typeof(void), temporaries, [.. before, invocation, .. after]);
        }

        ParameterExpression result = Spill(invocation);
        return Expression.Block(temporaries, [.. before, .. after, result]);
    }
}
