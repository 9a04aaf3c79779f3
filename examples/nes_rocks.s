; Rocks: a tiny shooter for the NES, to be flown with nes_rocks.toml. Build it with cc65:
;     cl65 -t nes -o nes_rocks.nes nes_rocks.s
; Start begins the game, and B fires. Places are the top left corners of 8 by 8 sprites.

PPU_CONTROL = $2000
PPU_MASK    = $2001
PPU_STATUS  = $2002
PPU_ADDRESS = $2006
PPU_DATA    = $2007
SPRITE_COPY = $4014
JOYPAD      = $4016

ROCKS   = 12
HIDDEN  = $f8           ; the y of a shot that is not in flight

started = $10
lives   = $11
score   = $12           ; two bytes, the low one first
ship_x  = $14
ship_y  = $15
shot_x  = $16
shot_y  = $17
pad     = $18
dice    = $19
rock_x  = $20           ; a byte for each rock. The odd ones fall 2 pixels a frame, the rest 1.
rock_y  = $30
sprites = $0200

.segment "HEADER"
        .byte "NES", $1a, 2, 1

.segment "STARTUP"
reset:  sei
        ldx #$ff
        txs
        lda #0
:       sta $00,x
        dex
        bne :-
        lda #HIDDEN
        sta shot_y
:       sta sprites,x
        inx
        bne :-
        lda #3
        sta lives
        sta dice
        lda #124
        sta ship_x
        lda #200
        sta ship_y
        ldx #ROCKS - 1
:       jsr new_rock
        txa
        asl
        asl
        asl
        sta rock_y,x
        dex
        bpl :-

        ldx #3          ; the picture chip needs some frames to wake up
:       bit PPU_STATUS
        bpl :-
        dex
        bne :-
        lda #$3f
        sta PPU_ADDRESS
        lda #$10
        sta PPU_ADDRESS
:       lda colours,x
        sta PPU_DATA
        inx
        cpx #4
        bne :-
        lda #$14        ; sprites only
        sta PPU_MASK
        lda #$80
        sta PPU_CONTROL
idle:   jmp idle

; The whole game runs once in each vertical blank.
frame:  lda #>sprites
        sta SPRITE_COPY
        jsr roll
        jsr read_pad
        lda pad
        and #$10
        ora started
        sta started
        beq draw
        lda lives
        beq draw
        jsr move_ship
        jsr move_shot
        ldx #ROCKS - 1
:       jsr move_rock
        dex
        bpl :-

.macro  sprite left, top, tile
        lda top
        sta sprites,y
        lda #tile
        sta sprites+1,y
        lda #0
        sta sprites+2,y
        lda left
        sta sprites+3,y
        .repeat 4
        iny
        .endrepeat
.endmacro

draw:   ldy #0
        sprite ship_x, ship_y, 1
        sprite shot_x, shot_y, 2
        ldx #ROCKS - 1
:       sprite {rock_x,x}, {rock_y,x}, 3
        dex
        bpl :-
ignore: rti

read_pad:
        ldx #1
        stx JOYPAD
        dex
        stx JOYPAD
        ldx #8
:       lda JOYPAD
        lsr
        rol pad
        dex
        bne :-
        rts

.macro  nudge button, place, limit, step
        lda pad
        and #button
        beq :+
        lda place
        cmp #limit
        beq :+
        clc
        adc #<(step)
        sta place
:
.endmacro

move_ship:
        nudge $01, ship_x, 240, 2
        nudge $02, ship_x, 8, -2
        nudge $04, ship_y, 216, 2
        nudge $08, ship_y, 120, -2
        rts

move_shot:
        lda shot_y
        cmp #HIDDEN
        beq fire
        sec
        sbc #6
        bcs :+
        lda #HIDDEN
:       sta shot_y
        rts
fire:   bit pad
        bvc :+
        lda ship_x
        sta shot_x
        lda ship_y
        sta shot_y
:       rts

; Goes to `miss` unless the two coordinates are less than 8 apart.
.macro  near one, other, miss
        lda one
        sec
        sbc other
        clc
        adc #7
        cmp #15
        bcs miss
.endmacro

move_rock:
        txa
        and #1
        sec
        adc rock_y,x
        sta rock_y,x
        cmp #232
        bcs new_rock
        near {rock_x,x}, shot_x, unshot
        near {rock_y,x}, shot_y, unshot
        lda #HIDDEN
        sta shot_y
        inc score
        bne new_rock
        inc score+1
        jmp new_rock
unshot: near {rock_x,x}, ship_x, done
        near {rock_y,x}, ship_y, done
        lda lives
        beq new_rock
        dec lives
new_rock:
        jsr roll
        cmp #240
        bcs new_rock
        cpx #1          ; this one is aimed
        bne :+
        lda ship_x
:       sta rock_x,x
        lda #0
        sta rock_y,x
done:   rts

roll:   lda dice
        asl
        bcc :+
        eor #$cf
:       sta dice
        rts

colours:
        .byte $01, $30, $16, $2a        ; night blue, white, red and green

.segment "VECTORS"
        .word frame, reset, ignore

.segment "CHARS"
        .res 16
        .byte $18, $18, $3c, $3c, $7e, $ff, $ff, $db, 0, 0, 0, 0, 0, 0, 0, 0
        .byte $18, $3c, $7e, $ff, $18, $18, $18, $18, $18, $3c, $7e, $ff, $18, $18, $18, $18
        .byte 0, 0, 0, 0, 0, 0, 0, 0, $3c, $7e, $ff, $df, $ff, $fb, $7e, $3c
