using System.Collections.Concurrent;
using System.Reflection;
using System.Reflection.Emit;

namespace DryadNet.Planner.Expressions;

/// <summary>
/// What a method does with one of its arguments, according to its IL. <c>(Sale sale) => sale.Prices[0]</c> reads one field, and neither
/// changes nor keeps anything. The argument and its mutable parts are followed through variables and into other methods. A value
/// <em>escapes</em> at any instruction that is not known only to read it, and anything may then happen to it.
/// </summary>
internal sealed class ArgumentUse
{
    /// <summary>Bounds the work, and the depth of the recursion.</summary>
    private const int MostVariables = 64;

    private static readonly TypeCache<ConcurrentDictionary<MethodInfo, ArgumentUse?[]>> Known = new(_ => new());

    private readonly List<FieldInfo> _fields = [];
    private readonly HashSet<Variable> _followed = [];
    private bool _escapes;
    private bool _partEscapes;

    /// <summary>Whether the method changes nothing that the argument refers to, and keeps no reference to it.</summary>
    public bool OnlyReads => !_escapes && !_partEscapes;

    /// <summary>
    /// Replaces arguments of a method call, or of a call of a captured delegate. Other expressions, and calls whose target is not known, are
    /// returned as they are.
    /// </summary>
    /// <param name="node">The call.</param>
    /// <param name="matters">Which arguments to analyze. The receiver of an instance method is one of them.</param>
    /// <param name="replace">What to pass instead.</param>
    public static Expression Rewrite(Expression node, Func<Expression, bool> matters, Func<Expression, ArgumentUse, Expression> replace)
    {
        Expression[] Replaced(MethodInfo target, IReadOnlyList<Expression> given) =>
            [
                .. given.Select(
                    (argument, i) =>
                        matters(argument) && Of(target, ArgumentCount(target) - given.Count + i) is { _escapes: false } use
                            ? replace(argument, use)
                            : argument
                ),
            ];
        return node switch
        {
            MethodCallExpression { Object: null } call when CanFollow(call.Method) => call.Update(
                null,
                Replaced(call.Method, call.Arguments)
            ),
            MethodCallExpression { Object: { } owner } call
                when CanFollow(call.Method) && Replaced(call.Method, [owner, .. call.Arguments]) is var all => call.Update(
                all[0],
                all[1..]
            ),
            InvocationExpression { Expression: CapturedValue { Value: Delegate { HasSingleTarget: true, Method: var method } } } call
                when CanFollow(method) => call.Update(call.Expression, Replaced(method, call.Arguments)),
            _ => node,
        };
    }

    /// <summary>Whether the call is one like <c>numbers.Sum()</c>, which only enumerates its first argument.</summary>
    public static bool IsEnumeratedBy(MethodInfo method, Type sequence) =>
        method.DeclaringType == typeof(Enumerable)
        && (sequence.IsSZArray || IsList(sequence))
        && Codec.IsImmutable(sequence.ElementType()!)
        && Codec.IsImmutable(method.ReturnType)
        && method.GetParameters()[0].Name == "source";

    public static bool IsListItem(MethodInfo method) => method.Name == "get_Item" && IsList(method.DeclaringType!);

    public bool MayRead(FieldInfo field) => _escapes || _fields.Exists(field.HasSameMetadataDefinitionAs);

    private static bool IsList(Type type) => type.IsGenericType && type.GetGenericTypeDefinition() == typeof(List<>);

    private static int ArgumentCount(MethodInfo method) => method.GetParameters().Length + (method.IsStatic ? 0 : 1);

    /// <summary>No override can take the method's place, and its IL is what runs. The runtime replaces that of some framework methods.</summary>
    private static bool CanFollow(MethodInfo method) =>
        method.DeclaringType is { } type && !type.IsFramework() && (!method.IsVirtual || method.IsFinal || type.IsSealed);

    private static ArgumentUse Of(MethodInfo method, int argument) =>
        (
            // A cache must not keep an assembly loaded that could otherwise be unloaded.
            method.IsCollectible
                ? new ArgumentUse?[argument + 1]
                : Known[method.DeclaringType!].GetOrAdd(method, static method => new ArgumentUse?[ArgumentCount(method)])
        )[argument] ??= Analyze(method, argument);

    private static ArgumentUse Analyze(MethodInfo method, int argument)
    {
        var use = new ArgumentUse();
        try
        {
            use.Follow(new Variable(method, argument, IsLocal: false, IsPart: false));
        }
        catch (Exception error) when (error is TypeLoadException or IOException or MissingMemberException or BadImageFormatException)
        {
            // The method names something that cannot be loaded, perhaps in a branch that never runs.
            use._escapes = true;
        }

        return use;
    }

    private static FieldInfo? FieldReadBy(MethodInfo getter) =>
        getter.IsSpecialName
        && Array.Find(getter.DeclaringType!.GetProperties(TypeFacts.DeclaredInstance), property => property.GetMethod == getter) is { } read
            ? Members.TrivialGetter(read)
            : null;

    private void Escape(bool isPart) => (_escapes, _partEscapes) = (_escapes || !isPart, true);

    /// <summary>Follows every load of a variable or of its address.</summary>
    private void Follow(Variable variable)
    {
        if (!_followed.Add(variable))
        {
            return;
        }

        if (
            _followed.Count > MostVariables
            || Instruction.Decode(variable.Method) is not { } body
            || body.Exists(one => one.Code == OpCodes.Jmp)
        )
        {
            Escape(variable.IsPart);
            return;
        }

        for (int at = 0; at < body.Count; at++)
        {
            if (
                body[at].Operand == variable.Index
                && body[at].Code.Name!.StartsWith(variable.IsLocal ? "ldloc" : "ldarg", StringComparison.Ordinal)
            )
            {
                FollowValue(variable.Method, body, at, variable.Type, variable.IsPart);
            }
        }
    }

    /// <summary>Finds the instruction that takes from the stack what the one at an index has put there. It gives up at a branch.</summary>
    private void FollowValue(MethodInfo method, List<Instruction> body, int at, Type type, bool isPart)
    {
        if (isPart && Codec.IsImmutable(type))
        {
            return;
        }

        for (int above = 0; ;)
        {
            Instruction next = body[++at];
            if (next.Code == OpCodes.Calli || next.Code.FlowControl is not (FlowControl.Next or FlowControl.Call or FlowControl.Meta))
            {
                bool testsForNull = above == 0 && next.Code.Name!.Split('.')[0] is "brtrue" or "brfalse";
                if (!testsForNull)
                {
                    Escape(isPart);
                }

                return;
            }

            (int pops, int pushes) = next.StackEffect(next.Code.OperandType == OperandType.InlineMethod ? next.Method(method) : null);
            if (pops > above)
            {
                if (!Consume(method, body, at, pops - 1 - above, type, isPart))
                {
                    Escape(isPart);
                }

                return;
            }

            above += pushes - pops;
        }
    }

    /// <summary>Follows a value that is one operand of an instruction. Returns false if the instruction lets it escape.</summary>
    private bool Consume(MethodInfo method, List<Instruction> body, int at, int operand, Type type, bool isPart)
    {
        Instruction taker = body[at];
        var called = taker.IsCall ? taker.Method(method) as MethodInfo : null;
        if (
            (
                taker.Code == OpCodes.Ldfld ? taker.Field(method)
                : called is null ? null
                : FieldReadBy(called)
            ) is
            { } field
        )
        {
            _fields.AddRange(isPart ? [] : [field]);
            FollowValue(method, body, at, field.FieldType, isPart: true);
        }
        else if (type.IsSZArray && taker.Code.Name!.Split('.')[0] == "ldelem")
        {
            FollowValue(method, body, at, type.GetElementType()!, isPart: true);
        }
        else if (called is not null && IsListItem(called))
        {
            FollowValue(method, body, at, called.ReturnType, isPart: true);
        }
        else if (taker.Code == OpCodes.Stloc)
        {
            Follow(new Variable(method, taker.Operand, IsLocal: true, isPart));
        }
        else if (called is not null && CanFollow(called))
        {
            Follow(new Variable(called, operand, IsLocal: false, isPart));
        }
        else
        {
            return taker.Code == OpCodes.Ldlen || (called is not null && operand == 0 && IsEnumeratedBy(called, type));
        }

        return true;
    }

    /// <summary>An argument or a local variable that holds the analyzed argument, or one of its parts.</summary>
    private sealed record Variable(MethodInfo Method, int Index, bool IsLocal, bool IsPart)
    {
        public Type Type =>
            IsLocal ? Method.GetMethodBody()!.LocalVariables[Index].LocalType
            : Method.IsStatic ? Method.GetParameters()[Index].ParameterType
            : Index == 0 ? Method.DeclaringType!
            : Method.GetParameters()[Index - 1].ParameterType;
    }
}
